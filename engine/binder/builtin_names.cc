#include "engine/binder/builtin_names.h"

#include "engine/binder/syntax.h"

namespace threescore {
namespace {

// Each word of these lists has a blank after it.
constexpr std::string_view kPostgresTypes =
    "bigserial box circle cstring datemultirange daterange int4multirange int4range "
    "int8multirange int8range line lseg macaddr macaddr8 money nummultirange numrange path "
    "pg_snapshot point polygon refcursor serial serial2 serial4 serial8 smallserial tsmultirange "
    "tsquery tsrange tstzmultirange tstzrange tsvector txid_snapshot xml ";
constexpr std::string_view kPostgresFunctions =
    "array_to_tsvector box circle datemultirange daterange get_current_ts_config int4multirange "
    "int4range int8multirange int8range json_to_tsvector jsonb_to_tsvector line lo_create "
    "lo_from_bytea lo_get lo_put lo_unlink lseg nummultirange numrange pg_backup_start "
    "pg_backup_stop pg_column_size pg_conf_load_time pg_current_snapshot pg_current_wal_lsn "
    "pg_get_object_address pg_identify_object_as_address pg_last_xact_replay_timestamp "
    "pg_read_file pg_relation_filepath pg_reload_conf pg_stat_reset phraseto_tsquery "
    "plainto_tsquery point polygon query_to_xml range_agg range_intersect_agg setweight "
    "table_to_xml to_ascii to_tsquery to_tsvector ts_debug ts_headline ts_lexize ts_parse ts_rank "
    "ts_rank_cd ts_stat tsmultirange tsrange tstzmultirange tstzrange txid_current_snapshot "
    "txid_status websearch_to_tsquery xml_is_well_formed xmlagg xmlcomment xpath xpath_exists ";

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

Oid SchemaOfBuiltIn(std::string_view function) {
  return function.starts_with("_pg_") ? kInformationSchemaOid : kPgCatalogOid;
}

bool IsPostgresType(std::string_view name) { return Lists(kPostgresTypes, name); }
bool IsPostgresFunction(std::string_view name) { return Lists(kPostgresFunctions, name); }

}  // namespace binder

}  // namespace threescore
