#include "context/context.h"

static const char *const names[JUML_PARTS_END + 1] = {
    [JUML_PHASE_READ] = "read",
    [JUML_PART_PREPARING] = "check and scale",
    [JUML_PART_DEALING] = "deal rows",
    [JUML_PART_SEEDING] = "draw centres",
    [JUML_PART_ASSIGNING] = "assign rows",
    [JUML_PART_CORES] = "find cores",
    [JUML_PART_CONNECTING] = "connect cores",
    [JUML_PART_BORDERS] = "label borders",
    [JUML_PART_RETURNING] = "return labels",
    [JUML_PART_TRAINING] = "train",
    [JUML_PART_VALIDATING] = "validate",
    [JUML_PART_BINNING] = "bin rows",
    [JUML_PART_LARGE_NODES] = "grow large nodes",
    [JUML_PART_SMALL_NODES] = "grow small nodes",
    [JUML_PHASE_COMPUTE] = "compute",
    [JUML_PHASE_WRITE] = "write",
    [JUML_PARTS_END] = "other",
};

static juml_cost read_gauges(const juml_accounts *accounts)
{
    return (juml_cost){
        .seconds = MPI_Wtime(), .waiting = accounts->meter.waited, .sent = accounts->meter.sent};
}

static juml_cost charged(juml_cost cost, juml_cost then, juml_cost now)
{
    cost.seconds += now.seconds - then.seconds;
    cost.waiting += now.waiting - then.waiting;
    cost.sent.bytes += now.sent.bytes - then.sent.bytes;
    cost.sent.messages += now.sent.messages - then.sent.messages;
    return cost;
}

juml_phase juml_context_enter(juml_context *context, juml_phase phase)
{
    juml_accounts *accounts = &context->accounts;
    const juml_cost now = read_gauges(accounts);
    const juml_phase previous = context->phase;
    accounts->of[previous] = charged(accounts->of[previous], accounts->until_now, now);
    accounts->until_now = now;
    context->phase = phase;
    return previous;
}

void juml_part_begin(juml_context *context, juml_phase_part part)
{
    if (context->comm.meter && context->accounts.depth++ == 0)
        context->accounts.outside = juml_context_enter(context, (juml_phase)part);
}

juml_status juml_part_end(juml_context *context, juml_status status)
{
    if (context->comm.meter && --context->accounts.depth == 0)
        juml_context_enter(context, context->accounts.outside);
    return status;
}

double juml_context_seconds(const juml_context *context, juml_phase phase)
{
    if ((unsigned)phase > JUML_PHASE_WRITE)
        return 0;
    double seconds = context->accounts.of[phase].seconds;
    for (int part = JUML_PART_PREPARING; part < JUML_PARTS_END && phase == JUML_PHASE_COMPUTE; part++)
        seconds += context->accounts.of[part].seconds;
    return seconds;
}

/* What was sent before counts as "other", so that the phases add up to juml_comm_traffic(). */
void juml_context_start_profile(juml_context *context)
{
    juml_accounts *accounts = &context->accounts;
    if (context->comm.meter)
        return;
    juml_context_enter(context, context->phase);
    juml_cost *other = &accounts->of[JUML_PHASE_IDLE];
    *other = (juml_cost){0};
    for (int to = 0; to < context->comm.size; to++) {
        other->sent.bytes += juml_comm_traffic(&context->comm, to).bytes;
        other->sent.messages += juml_comm_traffic(&context->comm, to).messages;
    }
    context->comm.meter = &accounts->meter;
}

/* Reading comes first, then the parts of computing and the rest of it, and then the others. */
static int listed(int index)
{
    const int parts = JUML_PARTS_END - JUML_PART_PREPARING;
    if (index == 0 || index == JUML_PARTS_END)
        return index;
    return index <= parts ? JUML_PART_PREPARING + index - 1 : index - parts;
}

const juml_cost *juml_context_cost(juml_context *context, int index)
{
    if (!context || index < 0 || index > JUML_PARTS_END)
        return NULL;
    juml_context_enter(context, context->phase);
    juml_cost *cost = &context->accounts.of[listed(index)];
    cost->phase = names[listed(index)];
    return cost;
}
