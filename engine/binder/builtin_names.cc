#include "engine/binder/builtin_names.h"

#include "engine/binder/syntax.h"

namespace threescore {
namespace {

// Each word of these lists has a blank after it.
constexpr std::string_view kPostgresTypes =
    "aclitem bigserial box cid circle cstring datemultirange "
    "daterange int2vector int4multirange int4range int8multirange int8range "
    "line lseg macaddr macaddr8 money nummultirange numrange oidvector path pg_lsn "
    "pg_node_tree pg_snapshot point polygon refcursor regclass regcollation regconfig "
    "regdictionary regnamespace regoper regoperator regproc regprocedure regrole serial "
    "serial2 serial4 serial8 smallserial tid tsmultirange tsquery tsrange tstzmultirange "
    "tstzrange tsvector txid_snapshot xid xid8 xml ";
constexpr std::string_view kPostgresFunctions =
    "# & && << <@ >> @ @> ^@ acos acosd acosh age array_agg array_append array_cat array_dims "
    "array_fill array_length array_lower array_ndims array_position array_positions array_prepend "
    "array_remove array_replace array_to_json array_to_string array_upper ascii asin asind asinh "
    "atan atan2 atan2d atand atanh bit_and bit_count bit_length bit_or bit_xor bool_and bool_or "
    "cardinality cbrt chr clock_timestamp col_description concat_ws convert convert_from "
    "convert_to corr cos cosd cosh cot cotd covar_pop covar_samp current_query date_bin "
    "decode degrees div encode every factorial format gcd gen_random_uuid generate_subscripts "
    "get_bit get_byte has_column_privilege has_database_privilege has_schema_privilege "
    "has_table_privilege inet_client_addr inet_server_addr inet_server_port initcap isfinite "
    "json_agg json_build_array json_build_object json_object_agg json_to_tsvector "
    "jsonb_to_tsvector jsonb_agg jsonb_build_array "
    "jsonb_build_object jsonb_object_agg justify_days justify_hours justify_interval lcm "
    "log10 make_date make_interval make_time make_timestamp make_timestamptz md5 min_scale mode "
    "normalize num_nonnulls num_nulls obj_description overlaps overlay parse_ident "
    "pg_advisory_lock pg_advisory_unlock pg_advisory_unlock_all pg_advisory_xact_lock "
    "pg_try_advisory_lock pg_try_advisory_xact_lock "
    "percentile_cont percentile_disc pg_cancel_backend pg_column_size pg_function_is_visible "
    "pg_get_constraintdef pg_get_expr pg_get_functiondef pg_get_indexdef pg_get_keywords "
    "pg_get_viewdef pg_has_role pg_is_in_recovery pg_postmaster_start_time "
    "pg_terminate_backend pg_type_is_visible pg_typeof plainto_tsquery quote_ident quote_literal "
    "quote_nullable radians regexp_count regexp_instr regexp_like regexp_match regexp_matches "
    "regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr regr_avgx regr_avgy "
    "regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy row_to_json scale "
    "set_bit set_byte setseed sha224 sha256 sha384 sha512 shobj_description "
    "similar_to_escape sin sind sinh starts_with stddev stddev_pop stddev_samp string_agg "
    "string_to_array string_to_table tan tand tanh timeofday timezone to_ascii to_char to_date "
    "to_hex to_json to_jsonb to_number to_regclass to_regtype to_timestamp to_tsquery to_tsvector "
    "translate trim_array trim_scale txid_current unistr unnest var_pop var_samp variance "
    "width_bucket | |/ ||/ ";

bool Lists(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    const size_t end = words.find(' ');
    if (words.substr(0, end) == word) return true;
    words.remove_prefix(end + 1);
  }
  return false;
}

}  // namespace

namespace binder {

bool MayBeBuiltIn(const ast::QualifiedName& name, const CatalogView& catalog) {
  if (!name.database.empty() && name.database != catalog.database().name) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cross-database references are not implemented: {}", Dotted(name))
        .At(name.offset);
  }
  try {
    return name.schema.empty() || catalog.GetSchema(name.schema).oid == kPgCatalogOid;
  } catch (SqlError& error) {
    error.At(name.offset);
    throw;
  }
}

std::optional<Type> FindType(std::string_view name) {
  const bool is_array = name.starts_with('_');
  for (const TypeInfo& info : AllTypes()) {
    if (info.name != name.substr(is_array ? 1 : 0)) continue;
    if (!is_array) return Type(info.id);
    if (info.array_oid != 0) return Type::ArrayOf(info.id);
  }
  return std::nullopt;
}

bool IsPostgresType(std::string_view name) { return Lists(kPostgresTypes, name); }
bool IsPostgresFunction(std::string_view name) { return Lists(kPostgresFunctions, name); }

}  // namespace binder

}  // namespace threescore
