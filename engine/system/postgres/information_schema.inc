// Written by tools/postgres_catalog.py.
{13227, 13229, 13228, 'v', false, "information_schema_catalog_name", "catalog_name sql_identifier"},
{13236, 13238, 13237, 'v', false, "applicable_roles",
 "grantee sql_identifier role_name sql_identifier is_grantable yes_or_no "},
{13241, 13243, 13242, 'v', false, "administrable_role_authorizations",
 "grantee sql_identifier role_name sql_identifier is_grantable yes_or_no "},
{13245, 13247, 13246, 'v', false, "attributes",
 "udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier attribute_name "
 "sql_identifier ordinal_position cardinal_number attribute_default character_data is_nullable "
 "yes_or_no data_type character_data character_maximum_length cardinal_number "
 "character_octet_length cardinal_number character_set_catalog sql_identifier "
 "character_set_schema sql_identifier character_set_name sql_identifier collation_catalog "
 "sql_identifier collation_schema sql_identifier collation_name sql_identifier numeric_precision "
 "cardinal_number numeric_precision_radix cardinal_number numeric_scale cardinal_number "
 "datetime_precision cardinal_number interval_type character_data interval_precision "
 "cardinal_number attribute_udt_catalog sql_identifier attribute_udt_schema sql_identifier "
 "attribute_udt_name sql_identifier scope_catalog sql_identifier scope_schema sql_identifier "
 "scope_name sql_identifier maximum_cardinality cardinal_number dtd_identifier sql_identifier "
 "is_derived_reference_attribute yes_or_no "},
{13250, 13252, 13251, 'v', false, "character_sets",
 "character_set_catalog sql_identifier character_set_schema sql_identifier character_set_name "
 "sql_identifier character_repertoire sql_identifier form_of_use sql_identifier "
 "default_collate_catalog sql_identifier default_collate_schema sql_identifier "
 "default_collate_name sql_identifier "},
{13255, 13257, 13256, 'v', false, "check_constraint_routine_usage",
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier specific_catalog sql_identifier specific_schema sql_identifier specific_name "
 "sql_identifier "},
{13260, 13262, 13261, 'v', false, "check_constraints",
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier check_clause character_data "},
{13265, 13267, 13266, 'v', false, "collations",
 "collation_catalog sql_identifier collation_schema sql_identifier collation_name sql_identifier "
 "pad_attribute character_data "},
{13270, 13272, 13271, 'v', false, "collation_character_set_applicability",
 "collation_catalog sql_identifier collation_schema sql_identifier collation_name sql_identifier "
 "character_set_catalog sql_identifier character_set_schema sql_identifier character_set_name "
 "sql_identifier "},
{13275, 13277, 13276, 'v', false, "column_column_usage",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier dependent_column sql_identifier "},
{13280, 13282, 13281, 'v', false, "column_domain_usage",
 "domain_catalog sql_identifier domain_schema sql_identifier domain_name sql_identifier "
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier "},
{13285, 13287, 13286, 'v', false, "column_privileges",
 "grantor sql_identifier grantee sql_identifier table_catalog sql_identifier table_schema "
 "sql_identifier table_name sql_identifier column_name sql_identifier privilege_type "
 "character_data is_grantable yes_or_no "},
{13290, 13292, 13291, 'v', false, "column_udt_usage",
 "udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier table_catalog "
 "sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier "},
{13295, 13297, 13296, 'v', false, "columns",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier ordinal_position cardinal_number column_default character_data is_nullable "
 "yes_or_no data_type character_data character_maximum_length cardinal_number "
 "character_octet_length cardinal_number numeric_precision cardinal_number "
 "numeric_precision_radix cardinal_number numeric_scale cardinal_number datetime_precision "
 "cardinal_number interval_type character_data interval_precision cardinal_number "
 "character_set_catalog sql_identifier character_set_schema sql_identifier character_set_name "
 "sql_identifier collation_catalog sql_identifier collation_schema sql_identifier collation_name "
 "sql_identifier domain_catalog sql_identifier domain_schema sql_identifier domain_name "
 "sql_identifier udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier "
 "scope_catalog sql_identifier scope_schema sql_identifier scope_name sql_identifier "
 "maximum_cardinality cardinal_number dtd_identifier sql_identifier is_self_referencing "
 "yes_or_no is_identity yes_or_no identity_generation character_data identity_start "
 "character_data identity_increment character_data identity_maximum character_data "
 "identity_minimum character_data identity_cycle yes_or_no is_generated character_data "
 "generation_expression character_data is_updatable yes_or_no "},
{13300, 13302, 13301, 'v', false, "constraint_column_usage",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier constraint_catalog sql_identifier constraint_schema sql_identifier "
 "constraint_name sql_identifier "},
{13305, 13307, 13306, 'v', false, "constraint_table_usage",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier "
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier "},
{13310, 13312, 13311, 'v', false, "domain_constraints",
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier domain_catalog sql_identifier domain_schema sql_identifier domain_name "
 "sql_identifier is_deferrable yes_or_no initially_deferred yes_or_no "},
{13315, 13317, 13316, 'v', false, "domain_udt_usage",
 "udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier domain_catalog "
 "sql_identifier domain_schema sql_identifier domain_name sql_identifier "},
{13320, 13322, 13321, 'v', false, "domains",
 "domain_catalog sql_identifier domain_schema sql_identifier domain_name sql_identifier "
 "data_type character_data character_maximum_length cardinal_number character_octet_length "
 "cardinal_number character_set_catalog sql_identifier character_set_schema sql_identifier "
 "character_set_name sql_identifier collation_catalog sql_identifier collation_schema "
 "sql_identifier collation_name sql_identifier numeric_precision cardinal_number "
 "numeric_precision_radix cardinal_number numeric_scale cardinal_number datetime_precision "
 "cardinal_number interval_type character_data interval_precision cardinal_number domain_default "
 "character_data udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier "
 "scope_catalog sql_identifier scope_schema sql_identifier scope_name sql_identifier "
 "maximum_cardinality cardinal_number dtd_identifier sql_identifier "},
{13325, 13327, 13326, 'v', false, "enabled_roles", "role_name sql_identifier"},
{13329, 13331, 13330, 'v', false, "key_column_usage",
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier table_catalog sql_identifier table_schema sql_identifier table_name "
 "sql_identifier column_name sql_identifier ordinal_position cardinal_number "
 "position_in_unique_constraint cardinal_number "},
{13334, 13336, 13335, 'v', false, "parameters",
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "
 "ordinal_position cardinal_number parameter_mode character_data is_result yes_or_no as_locator "
 "yes_or_no parameter_name sql_identifier data_type character_data character_maximum_length "
 "cardinal_number character_octet_length cardinal_number character_set_catalog sql_identifier "
 "character_set_schema sql_identifier character_set_name sql_identifier collation_catalog "
 "sql_identifier collation_schema sql_identifier collation_name sql_identifier numeric_precision "
 "cardinal_number numeric_precision_radix cardinal_number numeric_scale cardinal_number "
 "datetime_precision cardinal_number interval_type character_data interval_precision "
 "cardinal_number udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier "
 "scope_catalog sql_identifier scope_schema sql_identifier scope_name sql_identifier "
 "maximum_cardinality cardinal_number dtd_identifier sql_identifier parameter_default "
 "character_data "},
{13339, 13341, 13340, 'v', false, "referential_constraints",
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier unique_constraint_catalog sql_identifier unique_constraint_schema "
 "sql_identifier unique_constraint_name sql_identifier match_option character_data update_rule "
 "character_data delete_rule character_data "},
{13344, 13346, 13345, 'v', false, "role_column_grants",
 "grantor sql_identifier grantee sql_identifier table_catalog sql_identifier table_schema "
 "sql_identifier table_name sql_identifier column_name sql_identifier privilege_type "
 "character_data is_grantable yes_or_no "},
{13348, 13350, 13349, 'v', false, "routine_column_usage",
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "
 "routine_catalog sql_identifier routine_schema sql_identifier routine_name sql_identifier "
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier "},
{13353, 13355, 13354, 'v', false, "routine_privileges",
 "grantor sql_identifier grantee sql_identifier specific_catalog sql_identifier specific_schema "
 "sql_identifier specific_name sql_identifier routine_catalog sql_identifier routine_schema "
 "sql_identifier routine_name sql_identifier privilege_type character_data is_grantable "
 "yes_or_no "},
{13358, 13360, 13359, 'v', false, "role_routine_grants",
 "grantor sql_identifier grantee sql_identifier specific_catalog sql_identifier specific_schema "
 "sql_identifier specific_name sql_identifier routine_catalog sql_identifier routine_schema "
 "sql_identifier routine_name sql_identifier privilege_type character_data is_grantable "
 "yes_or_no "},
{13362, 13364, 13363, 'v', false, "routine_routine_usage",
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "
 "routine_catalog sql_identifier routine_schema sql_identifier routine_name sql_identifier "},
{13367, 13369, 13368, 'v', false, "routine_sequence_usage",
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "
 "routine_catalog sql_identifier routine_schema sql_identifier routine_name sql_identifier "
 "sequence_catalog sql_identifier sequence_schema sql_identifier sequence_name sql_identifier "},
{13372, 13374, 13373, 'v', false, "routine_table_usage",
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "
 "routine_catalog sql_identifier routine_schema sql_identifier routine_name sql_identifier "
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier "},
{13377, 13379, 13378, 'v', false, "routines",
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "
 "routine_catalog sql_identifier routine_schema sql_identifier routine_name sql_identifier "
 "routine_type character_data module_catalog sql_identifier module_schema sql_identifier "
 "module_name sql_identifier udt_catalog sql_identifier udt_schema sql_identifier udt_name "
 "sql_identifier data_type character_data character_maximum_length cardinal_number "
 "character_octet_length cardinal_number character_set_catalog sql_identifier "
 "character_set_schema sql_identifier character_set_name sql_identifier collation_catalog "
 "sql_identifier collation_schema sql_identifier collation_name sql_identifier numeric_precision "
 "cardinal_number numeric_precision_radix cardinal_number numeric_scale cardinal_number "
 "datetime_precision cardinal_number interval_type character_data interval_precision "
 "cardinal_number type_udt_catalog sql_identifier type_udt_schema sql_identifier type_udt_name "
 "sql_identifier scope_catalog sql_identifier scope_schema sql_identifier scope_name "
 "sql_identifier maximum_cardinality cardinal_number dtd_identifier sql_identifier routine_body "
 "character_data routine_definition character_data external_name character_data "
 "external_language character_data parameter_style character_data is_deterministic yes_or_no "
 "sql_data_access character_data is_null_call yes_or_no sql_path character_data "
 "schema_level_routine yes_or_no max_dynamic_result_sets cardinal_number is_user_defined_cast "
 "yes_or_no is_implicitly_invocable yes_or_no security_type character_data "
 "to_sql_specific_catalog sql_identifier to_sql_specific_schema sql_identifier "
 "to_sql_specific_name sql_identifier as_locator yes_or_no created time_stamp last_altered "
 "time_stamp new_savepoint_level yes_or_no is_udt_dependent yes_or_no result_cast_from_data_type "
 "character_data result_cast_as_locator yes_or_no result_cast_char_max_length cardinal_number "
 "result_cast_char_octet_length cardinal_number result_cast_char_set_catalog sql_identifier "
 "result_cast_char_set_schema sql_identifier result_cast_char_set_name sql_identifier "
 "result_cast_collation_catalog sql_identifier result_cast_collation_schema sql_identifier "
 "result_cast_collation_name sql_identifier result_cast_numeric_precision cardinal_number "
 "result_cast_numeric_precision_radix cardinal_number result_cast_numeric_scale cardinal_number "
 "result_cast_datetime_precision cardinal_number result_cast_interval_type character_data "
 "result_cast_interval_precision cardinal_number result_cast_type_udt_catalog sql_identifier "
 "result_cast_type_udt_schema sql_identifier result_cast_type_udt_name sql_identifier "
 "result_cast_scope_catalog sql_identifier result_cast_scope_schema sql_identifier "
 "result_cast_scope_name sql_identifier result_cast_maximum_cardinality cardinal_number "
 "result_cast_dtd_identifier sql_identifier "},
{13382, 13384, 13383, 'v', false, "schemata",
 "catalog_name sql_identifier schema_name sql_identifier schema_owner sql_identifier "
 "default_character_set_catalog sql_identifier default_character_set_schema sql_identifier "
 "default_character_set_name sql_identifier sql_path character_data "},
{13386, 13388, 13387, 'v', false, "sequences",
 "sequence_catalog sql_identifier sequence_schema sql_identifier sequence_name sql_identifier "
 "data_type character_data numeric_precision cardinal_number numeric_precision_radix "
 "cardinal_number numeric_scale cardinal_number start_value character_data minimum_value "
 "character_data maximum_value character_data increment character_data cycle_option yes_or_no "},
{13391, 13393, 13392, 'r', false, "sql_features",
 "feature_id character_data feature_name character_data sub_feature_id character_data "
 "sub_feature_name character_data is_supported yes_or_no is_verified_by character_data comments "
 "character_data "},
{13396, 13398, 13397, 'r', false, "sql_implementation_info",
 "implementation_info_id character_data implementation_info_name character_data integer_value "
 "cardinal_number character_value character_data comments character_data "},
{13401, 13403, 13402, 'r', false, "sql_parts",
 "feature_id character_data feature_name character_data is_supported yes_or_no is_verified_by "
 "character_data comments character_data "},
{13406, 13408, 13407, 'r', false, "sql_sizing",
 "sizing_id cardinal_number sizing_name character_data supported_value cardinal_number comments "
 "character_data "},
{13411, 13413, 13412, 'v', false, "table_constraints",
 "constraint_catalog sql_identifier constraint_schema sql_identifier constraint_name "
 "sql_identifier table_catalog sql_identifier table_schema sql_identifier table_name "
 "sql_identifier constraint_type character_data is_deferrable yes_or_no initially_deferred "
 "yes_or_no enforced yes_or_no nulls_distinct yes_or_no "},
{13416, 13418, 13417, 'v', false, "table_privileges",
 "grantor sql_identifier grantee sql_identifier table_catalog sql_identifier table_schema "
 "sql_identifier table_name sql_identifier privilege_type character_data is_grantable yes_or_no "
 "with_hierarchy yes_or_no "},
{13421, 13423, 13422, 'v', false, "role_table_grants",
 "grantor sql_identifier grantee sql_identifier table_catalog sql_identifier table_schema "
 "sql_identifier table_name sql_identifier privilege_type character_data is_grantable yes_or_no "
 "with_hierarchy yes_or_no "},
{13425, 13427, 13426, 'v', false, "tables",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier table_type "
 "character_data self_referencing_column_name sql_identifier reference_generation character_data "
 "user_defined_type_catalog sql_identifier user_defined_type_schema sql_identifier "
 "user_defined_type_name sql_identifier is_insertable_into yes_or_no is_typed yes_or_no "
 "commit_action character_data "},
{13430, 13432, 13431, 'v', false, "transforms",
 "udt_catalog sql_identifier udt_schema sql_identifier udt_name sql_identifier specific_catalog "
 "sql_identifier specific_schema sql_identifier specific_name sql_identifier group_name "
 "sql_identifier transform_type character_data "},
{13435, 13437, 13436, 'v', false, "triggered_update_columns",
 "trigger_catalog sql_identifier trigger_schema sql_identifier trigger_name sql_identifier "
 "event_object_catalog sql_identifier event_object_schema sql_identifier event_object_table "
 "sql_identifier event_object_column sql_identifier "},
{13440, 13442, 13441, 'v', false, "triggers",
 "trigger_catalog sql_identifier trigger_schema sql_identifier trigger_name sql_identifier "
 "event_manipulation character_data event_object_catalog sql_identifier event_object_schema "
 "sql_identifier event_object_table sql_identifier action_order cardinal_number action_condition "
 "character_data action_statement character_data action_orientation character_data action_timing "
 "character_data action_reference_old_table sql_identifier action_reference_new_table "
 "sql_identifier action_reference_old_row sql_identifier action_reference_new_row sql_identifier "
 "created time_stamp "},
{13445, 13447, 13446, 'v', false, "udt_privileges",
 "grantor sql_identifier grantee sql_identifier udt_catalog sql_identifier udt_schema "
 "sql_identifier udt_name sql_identifier privilege_type character_data is_grantable yes_or_no "},
{13450, 13452, 13451, 'v', false, "role_udt_grants",
 "grantor sql_identifier grantee sql_identifier udt_catalog sql_identifier udt_schema "
 "sql_identifier udt_name sql_identifier privilege_type character_data is_grantable yes_or_no "},
{13454, 13456, 13455, 'v', false, "usage_privileges",
 "grantor sql_identifier grantee sql_identifier object_catalog sql_identifier object_schema "
 "sql_identifier object_name sql_identifier object_type character_data privilege_type "
 "character_data is_grantable yes_or_no "},
{13459, 13461, 13460, 'v', false, "role_usage_grants",
 "grantor sql_identifier grantee sql_identifier object_catalog sql_identifier object_schema "
 "sql_identifier object_name sql_identifier object_type character_data privilege_type "
 "character_data is_grantable yes_or_no "},
{13463, 13465, 13464, 'v', false, "user_defined_types",
 "user_defined_type_catalog sql_identifier user_defined_type_schema sql_identifier "
 "user_defined_type_name sql_identifier user_defined_type_category character_data "
 "is_instantiable yes_or_no is_final yes_or_no ordering_form character_data ordering_category "
 "character_data ordering_routine_catalog sql_identifier ordering_routine_schema sql_identifier "
 "ordering_routine_name sql_identifier reference_type character_data data_type character_data "
 "character_maximum_length cardinal_number character_octet_length cardinal_number "
 "character_set_catalog sql_identifier character_set_schema sql_identifier character_set_name "
 "sql_identifier collation_catalog sql_identifier collation_schema sql_identifier collation_name "
 "sql_identifier numeric_precision cardinal_number numeric_precision_radix cardinal_number "
 "numeric_scale cardinal_number datetime_precision cardinal_number interval_type character_data "
 "interval_precision cardinal_number source_dtd_identifier sql_identifier ref_dtd_identifier "
 "sql_identifier "},
{13468, 13470, 13469, 'v', false, "view_column_usage",
 "view_catalog sql_identifier view_schema sql_identifier view_name sql_identifier table_catalog "
 "sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier "},
{13473, 13475, 13474, 'v', false, "view_routine_usage",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier "
 "specific_catalog sql_identifier specific_schema sql_identifier specific_name sql_identifier "},
{13478, 13480, 13479, 'v', false, "view_table_usage",
 "view_catalog sql_identifier view_schema sql_identifier view_name sql_identifier table_catalog "
 "sql_identifier table_schema sql_identifier table_name sql_identifier "},
{13483, 13485, 13484, 'v', false, "views",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier "
 "view_definition character_data check_option character_data is_updatable yes_or_no "
 "is_insertable_into yes_or_no is_trigger_updatable yes_or_no is_trigger_deletable yes_or_no "
 "is_trigger_insertable_into yes_or_no "},
{13488, 13490, 13489, 'v', false, "data_type_privileges",
 "object_catalog sql_identifier object_schema sql_identifier object_name sql_identifier "
 "object_type character_data dtd_identifier sql_identifier "},
{13493, 13495, 13494, 'v', false, "element_types",
 "object_catalog sql_identifier object_schema sql_identifier object_name sql_identifier "
 "object_type character_data collection_type_identifier sql_identifier data_type character_data "
 "character_maximum_length cardinal_number character_octet_length cardinal_number "
 "character_set_catalog sql_identifier character_set_schema sql_identifier character_set_name "
 "sql_identifier collation_catalog sql_identifier collation_schema sql_identifier collation_name "
 "sql_identifier numeric_precision cardinal_number numeric_precision_radix cardinal_number "
 "numeric_scale cardinal_number datetime_precision cardinal_number interval_type character_data "
 "interval_precision cardinal_number domain_default character_data udt_catalog sql_identifier "
 "udt_schema sql_identifier udt_name sql_identifier scope_catalog sql_identifier scope_schema "
 "sql_identifier scope_name sql_identifier maximum_cardinality cardinal_number dtd_identifier "
 "sql_identifier "},
{13498, 13500, 13499, 'v', false, "_pg_foreign_table_columns", "nspname name relname name attname name attfdwoptions _text"},
{13503, 13505, 13504, 'v', false, "column_options",
 "table_catalog sql_identifier table_schema sql_identifier table_name sql_identifier column_name "
 "sql_identifier option_name sql_identifier option_value character_data "},
{13507, 13509, 13508, 'v', false, "_pg_foreign_data_wrappers",
 "oid oid fdwowner oid fdwoptions _text foreign_data_wrapper_catalog sql_identifier "
 "foreign_data_wrapper_name sql_identifier authorization_identifier sql_identifier "
 "foreign_data_wrapper_language character_data "},
{13511, 13513, 13512, 'v', false, "foreign_data_wrapper_options",
 "foreign_data_wrapper_catalog sql_identifier foreign_data_wrapper_name sql_identifier "
 "option_name sql_identifier option_value character_data "},
{13515, 13517, 13516, 'v', false, "foreign_data_wrappers",
 "foreign_data_wrapper_catalog sql_identifier foreign_data_wrapper_name sql_identifier "
 "authorization_identifier sql_identifier library_name character_data "
 "foreign_data_wrapper_language character_data "},
{13519, 13521, 13520, 'v', false, "_pg_foreign_servers",
 "oid oid srvoptions _text foreign_server_catalog sql_identifier foreign_server_name "
 "sql_identifier foreign_data_wrapper_catalog sql_identifier foreign_data_wrapper_name "
 "sql_identifier foreign_server_type character_data foreign_server_version character_data "
 "authorization_identifier sql_identifier "},
{13524, 13526, 13525, 'v', false, "foreign_server_options",
 "foreign_server_catalog sql_identifier foreign_server_name sql_identifier option_name "
 "sql_identifier option_value character_data "},
{13528, 13530, 13529, 'v', false, "foreign_servers",
 "foreign_server_catalog sql_identifier foreign_server_name sql_identifier "
 "foreign_data_wrapper_catalog sql_identifier foreign_data_wrapper_name sql_identifier "
 "foreign_server_type character_data foreign_server_version character_data "
 "authorization_identifier sql_identifier "},
{13532, 13534, 13533, 'v', false, "_pg_foreign_tables",
 "foreign_table_catalog sql_identifier foreign_table_schema sql_identifier foreign_table_name "
 "sql_identifier ftoptions _text foreign_server_catalog sql_identifier foreign_server_name "
 "sql_identifier authorization_identifier sql_identifier "},
{13537, 13539, 13538, 'v', false, "foreign_table_options",
 "foreign_table_catalog sql_identifier foreign_table_schema sql_identifier foreign_table_name "
 "sql_identifier option_name sql_identifier option_value character_data "},
{13541, 13543, 13542, 'v', false, "foreign_tables",
 "foreign_table_catalog sql_identifier foreign_table_schema sql_identifier foreign_table_name "
 "sql_identifier foreign_server_catalog sql_identifier foreign_server_name sql_identifier "},
{13545, 13547, 13546, 'v', false, "_pg_user_mappings",
 "oid oid umoptions _text umuser oid authorization_identifier sql_identifier "
 "foreign_server_catalog sql_identifier foreign_server_name sql_identifier srvowner "
 "sql_identifier "},
{13550, 13552, 13551, 'v', false, "user_mapping_options",
 "authorization_identifier sql_identifier foreign_server_catalog sql_identifier "
 "foreign_server_name sql_identifier option_name sql_identifier option_value character_data "},
{13555, 13557, 13556, 'v', false, "user_mappings",
 "authorization_identifier sql_identifier foreign_server_catalog sql_identifier "
 "foreign_server_name sql_identifier "},
