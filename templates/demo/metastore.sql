-- The part of a Hive 3 metastore that a reader needs, under Hive's table and column names.
-- part_of is the demo's own: the id of the database or table that a row describes.
CREATE TABLE "VERSION" ("VER_ID" bigint, "SCHEMA_VERSION" text, "VERSION_COMMENT" text);
CREATE TABLE "CTLGS" ("CTLG_ID" bigint, "NAME" text, "LOCATION_URI" text);
CREATE TABLE "DBS" (part_of int, "DB_ID" bigint, "NAME" text, "DB_LOCATION_URI" text, "CTLG_NAME" text);

CREATE TABLE "TBLS" (
  part_of int, "TBL_ID" bigint PRIMARY KEY, "DB_ID" bigint, "SD_ID" bigint,
  "TBL_NAME" text, "TBL_TYPE" text, "OWNER" text, "CREATE_TIME" bigint
);
CREATE TABLE "TABLE_PARAMS" (part_of int, "TBL_ID" bigint, "PARAM_KEY" text, "PARAM_VALUE" text);
CREATE TABLE "PARTITION_KEYS" (part_of int, "TBL_ID" bigint, "PKEY_NAME" text, "PKEY_TYPE" text, "INTEGER_IDX" bigint);
CREATE TABLE "TAB_COL_STATS" (part_of int, "CS_ID" bigint, "TBL_ID" bigint, "COLUMN_NAME" text, "LAST_ANALYZED" bigint);

CREATE TABLE "PARTITIONS" (
  part_of int, "PART_ID" bigint PRIMARY KEY, "TBL_ID" bigint, "SD_ID" bigint, "PART_NAME" text, "CREATE_TIME" bigint
);
CREATE TABLE "PARTITION_PARAMS" (
  part_of int, "PART_ID" bigint, "PARAM_KEY" text, "PARAM_VALUE" text, PRIMARY KEY ("PART_ID", "PARAM_KEY")
);

CREATE TABLE "SDS" (
  part_of int, "SD_ID" bigint PRIMARY KEY, "LOCATION" text, "INPUT_FORMAT" text, "OUTPUT_FORMAT" text,
  "NUM_BUCKETS" bigint, "IS_STOREDASSUBDIRECTORIES" boolean, "SERDE_ID" bigint, "CD_ID" bigint
);
CREATE TABLE "SERDES" (part_of int, "SERDE_ID" bigint PRIMARY KEY, "SLIB" text);
CREATE TABLE "SERDE_PARAMS" (part_of int, "SERDE_ID" bigint, "PARAM_KEY" text, "PARAM_VALUE" text);
CREATE TABLE "COLUMNS_V2" (part_of int, "CD_ID" bigint, "COLUMN_NAME" text, "TYPE_NAME" text, "INTEGER_IDX" bigint);
CREATE TABLE "BUCKETING_COLS" (part_of int, "SD_ID" bigint, "BUCKET_COL_NAME" text, "INTEGER_IDX" bigint);
CREATE TABLE "SORT_COLS" ("SD_ID" bigint, "COLUMN_NAME" text, "ORDER" bigint, "INTEGER_IDX" bigint);
CREATE TABLE "SKEWED_COL_NAMES" ("SD_ID" bigint, "SKEWED_COL_NAME" text, "INTEGER_IDX" bigint);

INSERT INTO "VERSION" VALUES (1, '3.1.0', 'impala-ops demo');
INSERT INTO "CTLGS" VALUES (1, 'hive', 'TBD');

-- Clients share this one session, so they all get the read-only account.
SET client_min_messages = warning;
CREATE ROLE reader;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
SET ROLE reader;
