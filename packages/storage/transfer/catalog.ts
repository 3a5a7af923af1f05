import pg from "pg";

interface Database {
  query(text: string): Promise<pg.QueryResult>;
}

export interface Relation {
  readonly schema: string;
  readonly name: string;
}

export interface Table extends Relation {
  /** Without the generated ones. */
  readonly columns: readonly string[];
  /** For each of them, whether it is a `bytea`. */
  readonly binary: readonly boolean[];
}

export const quoted = ({ schema, name }: Relation) => `${pg.escapeIdentifier(schema)}.${pg.escapeIdentifier(name)}`;
export const labelOf = ({ schema, name }: Relation) => `${schema}.${name}`;

const SCHEMAS =
  "select oid, nspname::text from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema'";
const OF_NO_EXTENSION = (catalog: string, oid: string) =>
  `not exists (select from pg_depend where classid = '${catalog}'::regclass and objid = ${oid} and deptype = 'e')`;

/** The tables that hold rows themselves, so partitions and not their parents. */
export async function tablesOf(db: Database): Promise<Table[]> {
  const { rows } = await db.query(`
    select nspname as schema, relname as name, coalesce(names, '{}') as columns, coalesce(byteas, '{}') as binary
    from pg_class c join (${SCHEMAS}) s on s.oid = relnamespace, lateral (
      select array_agg(attname::text order by attnum) as names,
        array_agg(atttypid = 'pg_catalog.bytea'::regtype order by attnum) as byteas
      from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = ''
    ) a
    where relkind = 'r' and ${OF_NO_EXTENSION("pg_class", "c.oid")} order by 1, 2`);
  return rows;
}

export async function sequencesOf(db: Database): Promise<Relation[]> {
  const { rows } = await db.query(`
    select nspname as schema, relname as name from pg_class c join (${SCHEMAS}) s on s.oid = relnamespace
    where relkind = 'S' and ${OF_NO_EXTENSION("pg_class", "c.oid")} order by 1, 2`);
  return rows;
}

/** The names of all tables, views, sequences, functions, types and extensions, but for Oxherd's own. */
export async function objectsOf(db: Database): Promise<string[]> {
  const { rows } = await db.query(`
    select distinct nspname || '.' || name as name from (
      select relnamespace, relname from pg_class c
      where relkind in ('r', 'p', 'v', 'm', 'f', 'S', 'c') and ${OF_NO_EXTENSION("pg_class", "c.oid")}
      union select pronamespace, proname from pg_proc p where ${OF_NO_EXTENSION("pg_proc", "p.oid")}
      union select typnamespace, typname from pg_type t
      where typtype in ('e', 'd', 'r') and ${OF_NO_EXTENSION("pg_type", "t.oid")}
      union select extnamespace, extname from pg_extension
    ) objects (schema, name) join (${SCHEMAS}) s on s.oid = schema where nspname <> 'oxherd' order by 1`);
  return rows.map(({ name }) => name);
}

/** The first table with a row in it. Records of migrations are not data. */
export async function tableWithData(db: Database): Promise<Table | undefined> {
  for (const table of await tablesOf(db)) {
    if (table.schema === "oxherd" && table.name.startsWith("migrations")) continue;
    if ((await db.query(`select from only ${quoted(table)} limit 1`)).rowCount) return table;
  }
  return undefined;
}

/** Data that lives outside ordinary tables, which an export would leave behind. */
export async function uncarriedIn(db: Database): Promise<string[]> {
  const { rows } = await db.query(`
    (select 'large object ' || oid as name from pg_largeobject_metadata order by oid limit 5)
    union all select 'the tables of extension ' || extname from pg_extension where extconfig is not null`);
  return rows.map(({ name }) => name);
}

/** An empty `public` is left alone, as its owner may be another role. */
export async function dropEverything(db: Database): Promise<void> {
  const { rows } = await db.query(`
    select nspname from (${SCHEMAS}) s where nspname <> 'public'
      or exists (select from pg_depend where refclassid = 'pg_namespace'::regclass and refobjid = s.oid)`);
  for (const { nspname } of rows) await db.query(`drop schema ${pg.escapeIdentifier(nspname)} cascade`);
  if ((await db.query("select from pg_namespace where nspname = 'public'")).rowCount) return;
  await db.query(`
    create schema public; grant usage on schema public to public;
    comment on schema public is 'standard public schema'`);
}
