#!/bin/sh
# A launcher whose job runs on several hosts that talk over TCP: network namespaces of this machine, on one bridge.
# Usage: [HOSTS=3] tools/hosts.sh -n RANKS [MPIRUN'S OPTIONS] PROGRAM...
# The ranks fill the hosts in blocks, so 5 lie as 2 + 2 + 1. It needs root and Open MPI 4, and exits with 77 without.
#
# The hosts' names, their shared memory and their processes are in namespaces that end with this script, so the kernel
# removes them however it ends, and no other process sees them.
set -eu
PATH=$PATH:/usr/sbin:/sbin
script=$(realpath "$0")

# mpirun calls this in place of ssh.
enter() {
    host=$1 && shift
    exec ip netns exec "$host" unshare --uts sh -c "hostname $host && $*"
}

add_host() {
    ip netns add "$1"
    ip link add "port$2" master switch up type veth peer name e0 netns "$1"
    printf '%s\n' "address add 10.0.0.$2/24 dev e0" "link set e0 up" "link set lo up" | ip -netns "$1" -batch -
}

launch() {
    name=$1 ranks=$3 count=${HOSTS:-3} slots=
    mount -t tmpfs hosts /run
    mount -t tmpfs hosts /dev/shm
    ip link add switch up type bridge
    for i in $(seq "$((count < ranks ? count : ranks))"); do
        add_host "$name-$i" "$i"
        slots=$slots${slots:+,}$name-$i:$(((ranks + count - i) / count))
    done
    shift
    export JUML_HOSTS_STAGE=enter
    # shellcheck disable=SC2016  # the inner shell expands them
    ip netns exec "$name-1" unshare --uts sh -c 'hostname "$0" && exec "$@"' "$name-1" \
        "${JUML_MPIEXEC:-mpirun}" --host "$slots" --map-by slot --bind-to none --mca mpi_yield_when_idle 1 \
        --mca plm_rsh_agent "$script" --mca orte_tmpdir_base /run --mca if_base_do_not_resolve 1 \
        --mca pml ob1 --mca btl self,vader,tcp --mca osc sm,pt2pt \
        --mca btl_tcp_if_include e0 --mca oob_tcp_if_include e0 "$@"
}

isolated() {
    setpriv --pdeathsig KILL unshare --net --mount --pid --mount-proc --kill-child "$@"
}

unable() {
    echo "cannot make hosts: $1" >&2 && exit 77
}

case ${JUML_HOSTS_STAGE:-} in
enter) enter "$@" ;;
launch) launch "$@" ;;
*)
    if [ $# -lt 3 ] || [ "$1" != -n ]; then
        echo "usage: $0 -n RANKS PROGRAM..." >&2 && exit 2
    fi
    "${JUML_MPIEXEC:-mpirun}" --version | grep -Eq '\((OpenRTE|Open MPI)\) 4\.' || unable "the MPI is not Open MPI 4"
    refusal=$(isolated sh -c 'ip link add type bridge && ip link add type veth' 2>&1) || unable "$refusal"
    isolated env JUML_HOSTS_STAGE=launch "$script" "juml$$" "$@"
    ;;
esac
