#include "job/inputs.h"
#include "job/outputs.h"
#include "report/report.h"

static juml_status convert(job *self)
{
    if (!argument(&self->arguments, FLAG_OUTPUT))
        return juml_fail(JUML_ERROR_ARGUMENT, "convert needs --output, as in --output data.h5");
    JUML_TRY(inputs_list(self));
    JUML_TRY(outputs_check(self, "data"));
    self->options.tables.expects_all = true;
    JUML_TRY(inputs_open(self));
    JUML_TRY(outputs_check_shapes(self));

    const bool copies_cloud =
        self->outputs[OUTPUT_RESULT].is_cloud; /* from file to file, holding none of it */
    int64_t rows = juml_dataset_rows(self->inputs->dataset);
    if (!copies_cloud)
        JUML_TRY(juml_dataset_count(self->inputs->dataset, &rows));
    report_samples(self, rows);
    if (!copies_cloud) {
        self->outputs[OUTPUT_RESULT].dataset = self->inputs->dataset;
        self->inputs->dataset = NULL;
    }
    return outputs_write(self);
}

const command convert_command = {
    .name = "convert",
    .usage = "DATA... --output DATA",
    .summary = "Join data, and write it in the format that the output's ending names.",
    .flags = FLAG_LIST(FLAG_OUTPUT),
    .run = convert,
};
