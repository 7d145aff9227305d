"""Prints 'N passed, N failed' from the reports of CTest and pytest in a build folder."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    # CTest reports a program that it could not start as skipped, with the status "notrun".
    if any(child.tag in ("failure", "error") for child in case) or case.get("status") == "notrun":
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def count(build: Path) -> Counter[str]:
    reports = (build / f"{runner}{tier}.xml" for runner in ("ctest", "pytest") for tier in ("", "_long"))
    cases = (case for report in reports for case in ElementTree.parse(report).iter("testcase"))
    return Counter(outcome(case) for case in cases if case.get("name") not in ("pytest", "pytest_long"))


if __name__ == "__main__":
    total = count(Path(sys.argv[1]))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
