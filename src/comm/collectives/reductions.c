#include "comm/collectives/reductions.h"

#include "base/integers.h"

static bool is_among(MPI_Datatype type, const MPI_Datatype *types, int count)
{
    for (int i = 0; i < count; i++)
        if (type == types[i])
            return true;
    return false;
}

#define IS_AMONG(type, ...) \
    is_among(type, (MPI_Datatype[]){__VA_ARGS__}, JUML_LENGTH(((MPI_Datatype[]){__VA_ARGS__})))

static bool is_integer(MPI_Datatype type)
{
    return IS_AMONG(type, MPI_INT64_T, MPI_INT32_T, MPI_INT16_T, MPI_INT8_T, MPI_UINT64_T, MPI_UINT32_T,
                    MPI_UINT16_T, MPI_UINT8_T, MPI_LONG_LONG, MPI_LONG, MPI_INT, MPI_SHORT, MPI_SIGNED_CHAR,
                    MPI_UNSIGNED_LONG_LONG, MPI_UNSIGNED_LONG, MPI_UNSIGNED, MPI_UNSIGNED_SHORT,
                    MPI_UNSIGNED_CHAR);
}

static bool is_real(MPI_Datatype type)
{
    return IS_AMONG(type, MPI_DOUBLE, MPI_FLOAT, MPI_LONG_DOUBLE) || is_integer(type);
}

/* MPI_Reduce_local() aborts the job for an operation that is not defined on its type, where MPI_Allreduce()
 * would return an error. So any pair that is not known to be sound is left to that. */
static bool is_defined(MPI_Op op, MPI_Datatype type)
{
    if (op == MPI_SUM || op == MPI_PROD)
        return is_real(type) || IS_AMONG(type, MPI_C_DOUBLE_COMPLEX, MPI_C_FLOAT_COMPLEX);
    if (op == MPI_MIN || op == MPI_MAX)
        return is_real(type);
    if (op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR)
        return is_integer(type) || type == MPI_C_BOOL;
    if (op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR)
        return is_integer(type) || type == MPI_BYTE;
    if (op == MPI_MINLOC || op == MPI_MAXLOC)
        return IS_AMONG(type, MPI_2INT, MPI_FLOAT_INT);
    return op != MPI_REPLACE && op != MPI_NO_OP;
}

juml_status juml_reduction_is_plain(const juml_operation *operation, bool *is_plain)
{
    int size = 0, commutes = 0;
    MPI_Aint first = 0, extent = 0;
    JUML_TRY(juml_mpi_check(MPI_Type_size(operation->type, &size)));
    JUML_TRY(juml_mpi_check(MPI_Type_get_true_extent(operation->type, &first, &extent)));
    JUML_TRY(juml_mpi_check(MPI_Op_commutative(operation->op, &commutes)));
    *is_plain = commutes && first == 0 && size == extent && size == operation->size &&
                is_defined(operation->op, operation->type);
    return JUML_OK;
}
