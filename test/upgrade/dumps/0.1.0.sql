SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA "oxherd";
COMMENT ON SCHEMA "public" IS 'standard public schema';
CREATE FUNCTION "oxherd"."queue_commit"("sender" "text", "now_ms" double precision, "max_size" integer, "steps" "jsonb", "fences" "jsonb", "writes" "jsonb", "marks" "jsonb", "changes" "jsonb") RETURNS "jsonb"
    LANGUAGE "plpgsql"
    SET "enable_seqscan" TO 'off'
    SET "enable_bitmapscan" TO 'off'
    SET "enable_hashjoin" TO 'off'
    SET "enable_mergejoin" TO 'off'
    SET "jit" TO 'off'
    SET "plan_cache_mode" TO 'force_generic_plan'
    AS $$
DECLARE
  refusals jsonb;
  refused integer[];
BEGIN
  PERFORM pg_advisory_xact_lock(1870161969, 0), set_config('oxherd.sender', sender, true);
  SELECT coalesce(jsonb_agg(r), '[]'), coalesce(array_agg(r.unit), '{}') INTO refusals, refused FROM (
    SELECT f.unit, 'fenced' AS code, f.name AS subject FROM jsonb_to_recordset(fences) f(unit int, name text, fence bigint)
      WHERE (SELECT l.fence FROM oxherd.leases l WHERE l.name = f.name) IS DISTINCT FROM f.fence
    UNION ALL
    SELECT s.unit, 'gone', s.id::text FROM jsonb_to_recordset(steps) s(unit int, id bigint, stamp int)
      WHERE (SELECT q.stamp FROM oxherd.queue q WHERE q.id = s.id) IS DISTINCT FROM s.stamp
    UNION ALL
    SELECT m.unit, 'marked', m.name FROM jsonb_to_recordset(marks) m(unit int, name text)
      WHERE (SELECT k.expires_at FROM oxherd.marks k WHERE k.name = m.name) > now_ms
    UNION ALL
    SELECT w.unit, 'conflict', concat_ws(E'\n', w.plugin, w.name, w.scope)
      FROM jsonb_to_recordset(writes) w(unit int, plugin text, name text, scope text, version bigint)
      WHERE w.version <> coalesce((SELECT t.version FROM oxherd.state t
        WHERE (t.plugin, t.name, t.scope) = (w.plugin, w.name, w.scope) FOR UPDATE), 0)
    UNION ALL
    SELECT c.unit, 'full', c.queue FROM jsonb_to_recordset(changes) c(unit int, queue text, bounded boolean)
      WHERE c.bounded AND (SELECT z.size FROM oxherd.queue_sizes z WHERE z.queue = c.queue) >= max_size
  ) r;
  IF writes <> '[]' THEN
    WITH w AS (
      SELECT * FROM jsonb_to_recordset(writes) w(unit int, plugin text, name text, scope text, version bigint, json text, changed boolean)
      WHERE changed AND unit <> ALL (refused)
    ), removed AS (
      DELETE FROM oxherd.state t USING w WHERE w.json IS NULL AND (t.plugin, t.name, t.scope) = (w.plugin, w.name, w.scope)
    ), made AS (
      -- An absent row cannot be locked. If another has just made it, this fails the batch, which is then tried again.
      INSERT INTO oxherd.state SELECT plugin, name, scope, json FROM w WHERE json IS NOT NULL AND version = 0
    )
    INSERT INTO oxherd.state SELECT plugin, name, scope, json FROM w WHERE json IS NOT NULL AND version IS DISTINCT FROM 0
      ON CONFLICT (plugin, name, scope) DO UPDATE SET json = excluded.json, version = excluded.version;
  END IF;
  IF marks <> '[]' THEN
    INSERT INTO oxherd.marks SELECT m.name, now_ms + m.ms, decode(m.value, 'base64')
      FROM jsonb_to_recordset(marks) m(unit int, name text, ms double precision, value text) WHERE m.unit <> ALL (refused)
      ON CONFLICT (name) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value;
  END IF;
  IF steps <> '[]' THEN
    WITH s AS (
      SELECT * FROM jsonb_to_recordset(steps)
        s(unit int, id bigint, ends boolean, attempts int, run_at double precision, progress text, error text)
      WHERE unit <> ALL (refused)
    ), kept AS (
      UPDATE oxherd.queue q SET stamp = q.stamp + 1, attempts = s.attempts, run_at = s.run_at,
        delayed = q.line LIKE '~%' AND s.run_at > now_ms, progress = coalesce(decode(s.progress, 'base64'), q.progress)
      FROM s WHERE q.id = s.id AND NOT s.ends
    ), ended AS (
      DELETE FROM oxherd.queue q USING s WHERE q.id = s.id AND s.ends
      RETURNING q.id, q.queue, q.line, q.priority, q.key, s.attempts, now_ms, s.error, q.payload, q.progress
    )
    INSERT INTO oxherd.dead_letters SELECT * FROM ended WHERE error IS NOT NULL;
  END IF;
  IF changes <> '[]' THEN
    DELETE FROM oxherd.queue WHERE id = ANY (ARRAY(
      SELECT (SELECT q.id FROM oxherd.queue q WHERE q.key = c.key AND q.queue || '' = c.queue)
      FROM jsonb_to_recordset(changes) c(unit int, queue text, key text) WHERE c.key IS NOT NULL AND c.unit <> ALL (refused)));
    INSERT INTO oxherd.queue (id, queue, line, priority, key, delayed, run_at, receipt, payload)
      SELECT id, queue, coalesce(line, '~' || lpad(id::text, 19, '0')), priority, key, run_at > now_ms, run_at, receipt,
        decode(payload, 'base64')
      FROM (
        SELECT nextval('oxherd.queue_id_seq') AS id, c.* FROM jsonb_to_recordset(changes)
          c(unit int, queue text, line text, priority smallint, key text, run_at double precision, receipt text, payload text)
        WHERE c.payload IS NOT NULL AND c.unit <> ALL (refused)
      ) c;
  END IF;
  RETURN refusals;
END $$;
CREATE FUNCTION "oxherd"."queue_resized"() RETURNS "trigger"
    LANGUAGE "plpgsql"
    AS $$
DECLARE
  change record;
  sign text := CASE TG_OP WHEN 'INSERT' THEN '+' ELSE '-' END;
BEGIN
  FOR change IN SELECT queue, count(*) * (sign || '1')::integer AS size FROM changed GROUP BY queue LOOP
    INSERT INTO oxherd.queue_sizes AS s VALUES (change.queue, change.size)
      ON CONFLICT (queue) DO UPDATE SET size = s.size + excluded.size;
    PERFORM pg_notify('oxherd_queues', concat(current_setting('oxherd.sender', true), ' ', sign, change.queue));
  END LOOP;
  RETURN NULL;
END $$;
SET default_table_access_method = "heap";
CREATE TABLE "oxherd"."queue" (
    "id" bigint NOT NULL,
    "queue" "text" NOT NULL COLLATE "pg_catalog"."C",
    "line" "text" NOT NULL COLLATE "pg_catalog"."C",
    "priority" smallint NOT NULL,
    "key" "text" COLLATE "pg_catalog"."C",
    "delayed" boolean DEFAULT false NOT NULL,
    "run_at" double precision NOT NULL,
    "attempts" integer DEFAULT 0 NOT NULL,
    "stamp" integer DEFAULT 0 NOT NULL,
    "receipt" "text",
    "payload" "bytea" NOT NULL,
    "progress" "bytea"
);
CREATE FUNCTION "oxherd"."queue_take"("of_queue" "text", "cursors" "text"[], "busy" "text"[], "room" integer, "low_room" integer, "per_line" integer, "now_ms" double precision) RETURNS SETOF "oxherd"."queue"
    LANGUAGE "plpgsql"
    SET "enable_seqscan" TO 'off'
    SET "enable_bitmapscan" TO 'off'
    SET "enable_sort" TO 'off'
    SET "jit" TO 'off'
    SET "plan_cache_mode" TO 'force_generic_plan'
    AS $$
DECLARE
  closing oxherd.queue;
  lines text[] COLLATE "C";
BEGIN
  FOR pass IN 1..2 LOOP
    SELECT run_at INTO closing.run_at FROM oxherd.queue WHERE queue = of_queue AND delayed ORDER BY run_at LIMIT 1;
    EXIT WHEN pass = 2 OR closing.run_at IS NULL OR closing.run_at > now_ms;
    UPDATE oxherd.queue SET delayed = false WHERE id = ANY (ARRAY(
      SELECT id FROM oxherd.queue WHERE queue = of_queue AND delayed AND run_at <= now_ms
      ORDER BY run_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
  END LOOP;
  FOR level IN 1..3 LOOP
    IF level = 3 THEN room := least(room, low_room); END IF;
    -- Most queues use one priority, and this is cheaper to start than the walk.
    PERFORM FROM oxherd.queue WHERE queue = of_queue AND priority = level AND NOT delayed ORDER BY line LIMIT 1;
    CONTINUE WHEN NOT FOUND;
    -- From the cursor to the end, and then from the start to the cursor.
    FOR lap IN 1..CASE cursors[level] WHEN '' THEN 1 ELSE 2 END LOOP
      EXIT WHEN room <= 0;
      WITH RECURSIVE hop(line) AS (
        SELECT CASE lap WHEN 1 THEN cursors[level] ELSE '' END COLLATE "C"
        UNION ALL
        SELECT n.line FROM hop, LATERAL (
          SELECT line FROM oxherd.queue
          WHERE queue = of_queue AND priority = level AND line > hop.line AND NOT delayed ORDER BY line LIMIT 1
        ) n WHERE lap = 1 OR n.line <= cursors[level]
      )
      SELECT ARRAY(SELECT line FROM (SELECT line FROM hop OFFSET 1) h WHERE line <> ALL (busy) LIMIT room) INTO lines;
      CONTINUE WHEN lines = '{}';
      RETURN QUERY SELECT q.* FROM unnest(lines) l(line), LATERAL (
        SELECT * FROM oxherd.queue
        WHERE queue = of_queue AND priority = level AND line = l.line AND NOT delayed ORDER BY id LIMIT per_line
      ) q;
      busy := busy || lines;
      room := room - cardinality(lines);
    END LOOP;
  END LOOP;
  RETURN NEXT closing;
END $$;
CREATE FUNCTION "oxherd"."queue_turn"() RETURNS "trigger"
    LANGUAGE "plpgsql"
    AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(1870161969, 0);
  RETURN NULL;
END $$;
CREATE FUNCTION "oxherd"."state_read"("plugins" "text"[], "names" "text"[], "scopes" "text"[]) RETURNS TABLE("place" bigint, "json" "text", "version" bigint)
    LANGUAGE "plpgsql" STABLE
    SET "enable_seqscan" TO 'off'
    SET "enable_bitmapscan" TO 'off'
    SET "enable_hashjoin" TO 'off'
    SET "enable_mergejoin" TO 'off'
    SET "jit" TO 'off'
    SET "plan_cache_mode" TO 'force_generic_plan'
    AS $$
BEGIN
  RETURN QUERY SELECT k.place, s.json, s.version
    FROM unnest(plugins, names, scopes) WITH ORDINALITY k(plugin, name, scope, place), LATERAL (
      SELECT t.json, t.version FROM oxherd.state t WHERE (t.plugin, t.name, t.scope) = (k.plugin, k.name, k.scope) LIMIT 1
    ) s;
END $$;
CREATE FUNCTION "oxherd"."state_write"("plugins" "text"[], "names" "text"[], "scopes" "text"[], "versions" bigint[], "jsons" "text") RETURNS TABLE("place" integer, "written" bigint)
    LANGUAGE "plpgsql"
    SET "enable_seqscan" TO 'off'
    SET "enable_bitmapscan" TO 'off'
    SET "jit" TO 'off'
    SET "plan_cache_mode" TO 'force_generic_plan'
    AS $$
DECLARE
  lines text[] := string_to_array(jsons, E'\n', '');
  held tid;
BEGIN
  FOR i IN 1..cardinality(versions) LOOP
    IF versions[i] = 0 THEN
      INSERT INTO oxherd.state VALUES (plugins[i], names[i], scopes[i], lines[i])
        ON CONFLICT DO NOTHING RETURNING version INTO written;
    ELSE
      SELECT ctid INTO held FROM oxherd.state
        WHERE (plugin, name, scope, version) = (plugins[i], names[i], scopes[i], versions[i]) FOR UPDATE SKIP LOCKED;
      IF lines[i] IS NULL THEN DELETE FROM oxherd.state WHERE ctid = held RETURNING 0 INTO written;
      ELSE UPDATE oxherd.state SET "json" = lines[i], version = DEFAULT WHERE ctid = held RETURNING version INTO written;
      END IF;
    END IF;
    place := i;
    IF FOUND THEN RETURN NEXT; END IF;
  END LOOP;
END $$;
CREATE TABLE "oxherd"."dead_letters" (
    "id" bigint NOT NULL,
    "queue" "text" NOT NULL COLLATE "pg_catalog"."C",
    "line" "text" NOT NULL COLLATE "pg_catalog"."C",
    "priority" smallint NOT NULL,
    "key" "text" COLLATE "pg_catalog"."C",
    "attempts" integer NOT NULL,
    "died_at" double precision NOT NULL,
    "error" "text" NOT NULL,
    "payload" "bytea" NOT NULL,
    "progress" "bytea"
);
CREATE TABLE "oxherd"."files" (
    "plugin" "text" NOT NULL COLLATE "pg_catalog"."C",
    "name" "text" NOT NULL COLLATE "pg_catalog"."C",
    "bytes" "bytea" NOT NULL
);
CREATE TABLE "oxherd"."lease_owners" (
    "id" integer NOT NULL,
    "revision" integer DEFAULT 0 NOT NULL,
    "wishes" "jsonb" DEFAULT '{}'::"jsonb" NOT NULL
);
CREATE SEQUENCE "oxherd"."lease_owners_id_seq"
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE "oxherd"."lease_owners_id_seq" OWNED BY "oxherd"."lease_owners"."id";
CREATE TABLE "oxherd"."leases" (
    "name" "text" NOT NULL COLLATE "pg_catalog"."C",
    "owner" integer NOT NULL,
    "fence" bigint NOT NULL
);
CREATE SEQUENCE "oxherd"."leases_fence_seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE "oxherd"."leases_fence_seq" OWNED BY "oxherd"."leases"."fence";
CREATE VIEW "oxherd"."live_owners" AS
 SELECT ("pg_locks"."objid")::integer AS "id"
   FROM "pg_locks"
  WHERE (("pg_locks"."locktype" = 'advisory'::"text") AND ("pg_locks"."classid" = (1870161970)::"oid") AND ("pg_locks"."objsubid" = 2) AND "pg_locks"."granted" AND ("pg_locks"."database" = ( SELECT "pg_database"."oid"
           FROM "pg_database"
          WHERE ("pg_database"."datname" = "current_database"()))));
CREATE TABLE "oxherd"."marks" (
    "name" "text" NOT NULL COLLATE "pg_catalog"."C",
    "expires_at" double precision NOT NULL,
    "value" "bytea"
);
CREATE TABLE "oxherd"."migrations" (
    "id" integer NOT NULL,
    "hash" "text" NOT NULL,
    "created_at" bigint
);
CREATE SEQUENCE "oxherd"."migrations_id_seq"
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE "oxherd"."migrations_id_seq" OWNED BY "oxherd"."migrations"."id";
CREATE TABLE "oxherd"."migrations_repeater_ccb0a111" (
    "id" integer NOT NULL,
    "hash" "text" NOT NULL,
    "created_at" bigint
);
CREATE SEQUENCE "oxherd"."migrations_repeater_ccb0a111_id_seq"
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE "oxherd"."migrations_repeater_ccb0a111_id_seq" OWNED BY "oxherd"."migrations_repeater_ccb0a111"."id";
CREATE SEQUENCE "oxherd"."queue_id_seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE "oxherd"."queue_id_seq" OWNED BY "oxherd"."queue"."id";
CREATE TABLE "oxherd"."queue_sizes" (
    "queue" "text" NOT NULL COLLATE "pg_catalog"."C",
    "size" integer NOT NULL
)
WITH ("fillfactor"='20');
CREATE TABLE "oxherd"."state" (
    "plugin" "text" NOT NULL COLLATE "pg_catalog"."C",
    "name" "text" NOT NULL COLLATE "pg_catalog"."C",
    "scope" "text" NOT NULL COLLATE "pg_catalog"."C",
    "json" "text" NOT NULL,
    "version" bigint NOT NULL
);
ALTER TABLE "oxherd"."state" ALTER COLUMN "version" ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME "oxherd"."state_version_seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE "oxherd"."telegram_facts" (
    "subject" "text" NOT NULL COLLATE "pg_catalog"."C",
    "fact" "jsonb" NOT NULL,
    "revision" bigint NOT NULL
);
CREATE SEQUENCE "oxherd"."telegram_facts_revision_seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE "oxherd"."telegram_facts_revision_seq" OWNED BY "oxherd"."telegram_facts"."revision";
CREATE TABLE "public"."repeater_pairings" (
    "chat" "text" NOT NULL COLLATE "pg_catalog"."C",
    "cue" "text" NOT NULL COLLATE "pg_catalog"."C",
    "reply" "text" NOT NULL COLLATE "pg_catalog"."C",
    "count" integer NOT NULL,
    "seen" bigint NOT NULL
);
ALTER TABLE ONLY "oxherd"."lease_owners" ALTER COLUMN "id" SET DEFAULT "nextval"('"oxherd"."lease_owners_id_seq"'::"regclass");
ALTER TABLE ONLY "oxherd"."leases" ALTER COLUMN "fence" SET DEFAULT "nextval"('"oxherd"."leases_fence_seq"'::"regclass");
ALTER TABLE ONLY "oxherd"."migrations" ALTER COLUMN "id" SET DEFAULT "nextval"('"oxherd"."migrations_id_seq"'::"regclass");
ALTER TABLE ONLY "oxherd"."migrations_repeater_ccb0a111" ALTER COLUMN "id" SET DEFAULT "nextval"('"oxherd"."migrations_repeater_ccb0a111_id_seq"'::"regclass");
ALTER TABLE ONLY "oxherd"."queue" ALTER COLUMN "id" SET DEFAULT "nextval"('"oxherd"."queue_id_seq"'::"regclass");
ALTER TABLE ONLY "oxherd"."telegram_facts" ALTER COLUMN "revision" SET DEFAULT "nextval"('"oxherd"."telegram_facts_revision_seq"'::"regclass");
INSERT INTO "oxherd"."dead_letters" ("id", "queue", "line", "priority", "key", "attempts", "died_at", "error", "payload", "progress") VALUES
  ('8', 'jobs/keeper.brittle', '~0000000000000000008', '2', NULL, '1', '1798790405695', '"Not mended"', E'\\xde0004a26964d92464356535656536342d623536332d343734342d613931642d653162646538383465663066a36b6579d40000a66f726967696ede0004a76163636f756e74a674673a343031a463686174ae74673a707269766174653a343036a6706572736f6ea674673a343036a96c616e67756167657391a2656ea77061796c6f6164de0002a474657874a5676c617373a26f6ed6ff6b375d00', E'\\xde0001a57361766564d40000');
INSERT INTO "oxherd"."files" ("plugin", "name", "bytes") VALUES
  ('keeper', E'骰子 🎲 ''\\\\\\n', E'\\x00e9aab0e5ad9020f09f8eb220275c0a');
INSERT INTO "oxherd"."lease_owners" ("id", "revision", "wishes") VALUES
  ('1', '4', '{"inbox/0": false, "inbox/1": false, "inbox/2": false, "inbox/3": false, "inbox/4": false, "inbox/5": false, "inbox/6": false, "inbox/7": false, "inbox/8": false, "inbox/9": false, "post/qq": true, "inbox/10": false, "inbox/11": false, "inbox/12": false, "inbox/13": false, "inbox/14": false, "inbox/15": false, "outbox/401": true, "input/tg:401": true, "jobs/broadcast": false, "jobs/keeper.remind": false, "jobs/keeper.brittle": false}');
INSERT INTO "oxherd"."leases" ("name", "owner", "fence") VALUES
  ('jobs/broadcast', '1', '1'),
  ('jobs/keeper.brittle', '1', '2'),
  ('jobs/keeper.remind', '1', '3'),
  ('post/qq', '1', '4'),
  ('inbox/0', '1', '5'),
  ('inbox/1', '1', '6'),
  ('inbox/10', '1', '7'),
  ('inbox/11', '1', '8'),
  ('inbox/12', '1', '9'),
  ('inbox/13', '1', '10'),
  ('inbox/14', '1', '11'),
  ('inbox/15', '1', '12'),
  ('inbox/2', '1', '13'),
  ('inbox/3', '1', '14'),
  ('inbox/4', '1', '15'),
  ('inbox/5', '1', '16'),
  ('inbox/6', '1', '17'),
  ('inbox/7', '1', '18'),
  ('inbox/8', '1', '19'),
  ('inbox/9', '1', '20'),
  ('input/tg:401', '1', '21'),
  ('outbox/401', '1', '22');
INSERT INTO "oxherd"."marks" ("name", "expires_at", "value") VALUES
  ('answered tg:group:-1000000000402/#1', '1799049605565', NULL),
  ('tOgUJvtsT347.3', '1798791005695', E'\\xde0001a6726573756c74de0002a76163636f756e74a674673a343031a26964a136'),
  ('tOgUJvtsT347.4', '1798791005935', E'\\xde0001a6726573756c74de0002a76163636f756e74a674673a343031a26964a136');
INSERT INTO "oxherd"."migrations" ("id", "hash", "created_at") VALUES
  ('1', '4e058f8ff148806e8b935dd3e09833e5ce1215b825c38e0af3d973f2b601e7e2', '1735689600000'),
  ('2', 'fff848d603a2a27fedcb876c42da997b45075f3b7b06f4f512fee34c66c701ef', '1735776000000'),
  ('3', '75ab1f927f6025ca661c8286eda0dac50503de77ba8d50db507997c7bcc1ea89', '1735862400000'),
  ('4', '2fa550fb6d86766e3f6b145480565b8e6a85f87174c70dc46063996f82e89d86', '1735948800000');
INSERT INTO "oxherd"."migrations_repeater_ccb0a111" ("id", "hash", "created_at") VALUES
  ('1', '59278eb850ff05629893ca54e2ce10ba43cc1259aaa2ee90152cf8c68eb184ff', '1735689600000');
INSERT INTO "oxherd"."queue" ("id", "queue", "line", "priority", "key", "delayed", "run_at", "attempts", "stamp", "receipt", "payload", "progress") VALUES
  ('6', 'jobs/keeper.remind', '~0000000000000000006', '2', NULL, 't', '1798794005557', '0', '0', NULL, E'\\xde0004a26964d92439616536663531612d323164362d343338382d396632362d303133363666336530626339a36b6579d40000a66f726967696ede0004a76163636f756e74a674673a343031a463686174ae74673a707269766174653a343035a6706572736f6ea674673a343035a96c616e67756167657391a2656ea77061796c6f6164de0002a474657874a3746561a26f6ed6ff6b375d00', NULL),
  ('13', 'inbox/10', ':tg:private:407', '2', NULL, 'f', '0', '0', '0', NULL, E'\\xde0003a56576656e74de000da46b696e64a76d657373616765a76163636f756e74a674673a343031a463686174ae74673a707269766174653a343037a475736572a674673a343037a474696d65ce6b375d06a3726177de0006aa6d6573736167655f696407a466726f6dde0004a26964cd0197a669735f626f74c2aa66697273745f6e616d65a364616ea8757365726e616d65a364616ea463686174de0003a26964cd0197a474797065a770726976617465aa66697273745f6e616d65a364616ea464617465ce6b375d06a474657874a52f736c6f77a8656e74697469657391de0003a474797065ab626f745f636f6d6d616e64a66f666673657400a66c656e67746805a26964a137a873657175656e6365d40000a46e616d65a364616ea4726f6c65a66d656d626572a87365676d656e747391de0002a474797065a474657874a474657874a52f736c6f77a474657874a52f736c6f77ab71756f746573466c656574c2a86964656e74697479d40000aa72656365697665644174cb427a2d0435fae000', NULL),
  ('15', 'outbox/401', ':tg:private:408', '2', NULL, 'f', '0', '0', '0', '~tOgUJvtsT347.5', E'\\xde0002a6616374696f6ede0003a474797065a473656e64a463686174ae74673a707269766174653a343038a87365676d656e747391de0002a474797065a474657874a474657874a96f776564207468656ea76d6f7661626c65c2', NULL);
INSERT INTO "oxherd"."queue_sizes" ("queue", "size") VALUES
  ('inbox/12', '0'),
  ('inbox/6', '0'),
  ('inbox/9', '0'),
  ('jobs/keeper.remind', '1'),
  ('jobs/keeper.brittle', '0'),
  ('inbox/0', '0'),
  ('inbox/10', '1'),
  ('inbox/11', '0'),
  ('outbox/401', '1');
INSERT INTO "oxherd"."state" ("plugin", "name", "scope", "json", "version") VALUES
  ('$hub', 'totals', '', E'{"totals":[{"name":"oxherd_dropped_total","help":"Input skipped and work shed","type":"counter","values":[{"labels":{"reason":"pool_queue_full"},"value":0},{"labels":{"reason":"pool_wait_timeout"},"value":0},{"labels":{"reason":"state_queue_full"},"value":0},{"labels":{"reason":"standby_full"},"value":0},{"labels":{"reason":"claims_full"},"value":0},{"labels":{"reason":"fleet_sender"},"value":0},{"labels":{"reason":"buffer_item_unfit"},"value":0},{"labels":{"reason":"prompts_full"},"value":0},{"labels":{"reason":"threads_busy"},"value":0},{"labels":{"reason":"menu_press_ignored"},"value":0},{"labels":{"reason":"buffer_unsaved"},"value":0}]},{"name":"oxherd_buffer_loads_total","help":"Keys of buffers fetched from NATS","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_claims_total","help":"Claims on events","type":"counter","values":[]},{"name":"oxherd_pool_failures_total","help":"Connections refused, lost or cut off","type":"counter","values":[]},{"name":"oxherd_state_conflicts_total","help":"State writes tried again as the version had moved on","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_responder_changes_total","help":"Groups that passed from one account to another","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_overload_signals_total","help":"Signs of overload","type":"counter","values":[]},{"name":"oxherd_onebot_frames_total","help":"Frames received from OneBot clients","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_copies_total","help":"Copies of messages passed on, one for each account that heard one","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_onebot_refusals_total","help":"OneBot connections refused","type":"counter","values":[]},{"name":"oxherd_forwards_total","help":"Copies sent to another worker","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_replays_total","help":"Copies routed again, as their holder did not confirm them","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_group_messages_total","help":"Group messages, each once however many heard it","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_other_events_total","help":"Private messages, notices and requests","type":"counter","values":[]},{"name":"oxherd_lane_wait_seconds","help":"Waits of the tasks that could not start at once","type":"histogram","values":[{"labels":{"le":0.0005},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.001},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.0025},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.005},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.01},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.025},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.05},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.1},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.25},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":0.5},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":1},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":2.5},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":5},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":10},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":30},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{"le":"+Inf"},"metricName":"oxherd_lane_wait_seconds_bucket","value":0},{"labels":{},"metricName":"oxherd_lane_wait_seconds_sum","value":0},{"labels":{},"metricName":"oxherd_lane_wait_seconds_count","value":0}]},{"name":"oxherd_handler_timeouts_total","help":"Handlers that ran out of time","type":"counter","values":[]},{"name":"oxherd_sent_total","help":"Messages and gestures that the platform took","type":"counter","values":[]},{"name":"oxherd_send_failures_total","help":"Messages and gestures that an account failed at","type":"counter","values":[]},{"name":"oxherd_account_rests_total","help":"Rests after repeated refusals","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_delivery_failures_total","help":"Messages that failed for good","type":"counter","values":[]},{"name":"oxherd_messages_moved_total","help":"Messages handed to another member","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_queue_commit_seconds","help":"Commits of a batch of units of work","type":"histogram","values":[{"labels":{"le":0.0005},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.001},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.0025},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.005},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.01},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.025},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.05},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.1},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.25},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":0.5},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":1},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":2.5},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":5},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":10},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":30},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{"le":"+Inf"},"metricName":"oxherd_queue_commit_seconds_bucket","value":0},{"labels":{},"metricName":"oxherd_queue_commit_seconds_sum","value":0},{"labels":{},"metricName":"oxherd_queue_commit_seconds_count","value":0}]},{"name":"oxherd_queue_tries_total","help":"Tries at durable rows","type":"counter","values":[]},{"name":"oxherd_matchers_considered_total","help":"Matchers that the index left to be tried","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_matchers_selected_total","help":"Matchers that events selected","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_route_index_hits_total","help":"Messages that open with a known command, prefix or exact text","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_route_index_fallbacks_total","help":"Unknown commands that were offered to predicates","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_skill_runs_total","help":"Runs of a graph of skills","type":"counter","values":[]},{"name":"oxherd_skill_seconds","help":"A skill''s time in its lane","type":"histogram","values":[]},{"name":"oxherd_skill_wait_seconds","help":"A skill''s wait for slots","type":"histogram","values":[]},{"name":"oxherd_skill_outcomes_total","help":"How each skill''s part in a run ended","type":"counter","values":[]},{"name":"oxherd_buffer_appends_total","help":"Items appended to buffers","type":"counter","values":[{"labels":{"buffer":"history"},"value":0},{"labels":{"buffer":"repeater/said"},"value":0}]},{"name":"oxherd_locks_total","help":"What became of plugins'' locks","type":"counter","values":[]},{"name":"oxherd_plugin_claims_total","help":"Claims that plugins made","type":"counter","values":[]},{"name":"oxherd_local_cooldowns_total","help":"Cooldowns kept by one worker, as the fleet could not","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_matchers_run_total","help":"Handlers started","type":"counter","values":[{"labels":{},"value":0}]},{"name":"oxherd_requests_shed_total","help":"Non-passive handlers that were shed","type":"counter","values":[]},{"name":"oxherd_ingress_seconds","help":"From a first copy to the start of a non-passive handler","type":"histogram","values":[{"labels":{"le":0.0005},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.001},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.0025},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.005},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.01},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.025},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.05},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.1},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.25},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":0.5},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":1},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":2.5},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":5},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":10},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":30},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{"le":"+Inf"},"metricName":"oxherd_ingress_seconds_bucket","value":0},{"labels":{},"metricName":"oxherd_ingress_seconds_sum","value":0},{"labels":{},"metricName":"oxherd_ingress_seconds_count","value":0}]},{"name":"oxherd_plugin_runs_total","help":"Handlers and tasks started","type":"counter","values":[{"labels":{"plugin":"oxherd"},"value":0},{"labels":{"plugin":"keeper"},"value":0},{"labels":{"plugin":"repeater"},"value":0}]},{"name":"oxherd_plugin_busy_seconds_total","help":"Their time on the event loop until their first await","type":"counter","values":[{"labels":{"plugin":"oxherd"},"value":0},{"labels":{"plugin":"keeper"},"value":0},{"labels":{"plugin":"repeater"},"value":0}]},{"name":"oxherd_plugin_elapsed_seconds_total","help":"Their time from start to end","type":"counter","values":[{"labels":{"plugin":"oxherd"},"value":0},{"labels":{"plugin":"keeper"},"value":0},{"labels":{"plugin":"repeater"},"value":0}]},{"name":"oxherd_handler_failures_total","help":"Handlers that threw or timed out","type":"counter","values":[{"labels":{"plugin":"oxherd"},"value":0},{"labels":{"plugin":"keeper"},"value":0},{"labels":{"plugin":"repeater"},"value":0}]},{"name":"oxherd_plugin_drops_total","help":"Handlers and tasks that were shed","type":"counter","values":[{"labels":{"plugin":"oxherd"},"value":0},{"labels":{"plugin":"keeper"},"value":0},{"labels":{"plugin":"repeater"},"value":0}]},{"name":"oxherd_event_loop_blocked_seconds_total","help":"Stalls of the event loop","type":"counter","values":[{"labels":{"plugin":"(none)"},"value":0}]}],"counted":[["40b881a9a66d",[["oxherd_dropped_total{\\"reason\\":\\"pool_queue_full\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"pool_wait_timeout\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"state_queue_full\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"standby_full\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"claims_full\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"fleet_sender\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"buffer_item_unfit\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"prompts_full\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"threads_busy\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"menu_press_ignored\\"}",0],["oxherd_dropped_total{\\"reason\\":\\"buffer_unsaved\\"}",0],["oxherd_buffer_loads_total{}",0],["oxherd_state_conflicts_total{}",0],["oxherd_responder_changes_total{}",0],["oxherd_onebot_frames_total{}",0],["oxherd_copies_total{}",0],["oxherd_forwards_total{}",0],["oxherd_replays_total{}",0],["oxherd_group_messages_total{}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.0005}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.001}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.0025}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.005}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.01}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.025}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.05}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.1}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.25}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":0.5}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":1}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":2.5}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":5}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":10}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":30}",0],["oxherd_lane_wait_seconds_bucket{\\"le\\":\\"+Inf\\"}",0],["oxherd_lane_wait_seconds_sum{}",0],["oxherd_lane_wait_seconds_count{}",0],["oxherd_account_rests_total{}",0],["oxherd_messages_moved_total{}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.0005}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.001}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.0025}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.005}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.01}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.025}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.05}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.1}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.25}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":0.5}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":1}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":2.5}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":5}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":10}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":30}",0],["oxherd_queue_commit_seconds_bucket{\\"le\\":\\"+Inf\\"}",0],["oxherd_queue_commit_seconds_sum{}",0],["oxherd_queue_commit_seconds_count{}",0],["oxherd_matchers_considered_total{}",0],["oxherd_matchers_selected_total{}",0],["oxherd_route_index_hits_total{}",0],["oxherd_route_index_fallbacks_total{}",0],["oxherd_buffer_appends_total{\\"buffer\\":\\"history\\"}",0],["oxherd_buffer_appends_total{\\"buffer\\":\\"repeater/said\\"}",0],["oxherd_local_cooldowns_total{}",0],["oxherd_matchers_run_total{}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.0005}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.001}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.0025}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.005}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.01}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.025}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.05}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.1}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.25}",0],["oxherd_ingress_seconds_bucket{\\"le\\":0.5}",0],["oxherd_ingress_seconds_bucket{\\"le\\":1}",0],["oxherd_ingress_seconds_bucket{\\"le\\":2.5}",0],["oxherd_ingress_seconds_bucket{\\"le\\":5}",0],["oxherd_ingress_seconds_bucket{\\"le\\":10}",0],["oxherd_ingress_seconds_bucket{\\"le\\":30}",0],["oxherd_ingress_seconds_bucket{\\"le\\":\\"+Inf\\"}",0],["oxherd_ingress_seconds_sum{}",0],["oxherd_ingress_seconds_count{}",0],["oxherd_plugin_runs_total{\\"plugin\\":\\"oxherd\\"}",0],["oxherd_plugin_runs_total{\\"plugin\\":\\"keeper\\"}",0],["oxherd_plugin_runs_total{\\"plugin\\":\\"repeater\\"}",0],["oxherd_plugin_busy_seconds_total{\\"plugin\\":\\"oxherd\\"}",0],["oxherd_plugin_busy_seconds_total{\\"plugin\\":\\"keeper\\"}",0],["oxherd_plugin_busy_seconds_total{\\"plugin\\":\\"repeater\\"}",0],["oxherd_plugin_elapsed_seconds_total{\\"plugin\\":\\"oxherd\\"}",0],["oxherd_plugin_elapsed_seconds_total{\\"plugin\\":\\"keeper\\"}",0],["oxherd_plugin_elapsed_seconds_total{\\"plugin\\":\\"repeater\\"}",0],["oxherd_handler_failures_total{\\"plugin\\":\\"oxherd\\"}",0],["oxherd_handler_failures_total{\\"plugin\\":\\"keeper\\"}",0],["oxherd_handler_failures_total{\\"plugin\\":\\"repeater\\"}",0],["oxherd_plugin_drops_total{\\"plugin\\":\\"oxherd\\"}",0],["oxherd_plugin_drops_total{\\"plugin\\":\\"keeper\\"}",0],["oxherd_plugin_drops_total{\\"plugin\\":\\"repeater\\"}",0],["oxherd_event_loop_blocked_seconds_total{\\"plugin\\":\\"(none)\\"}",0]]]]}', '2'),
  ('$hub', 'shards', '0', '[{"key":"a","value":{},"at":1798790403242}]', '4'),
  ('$hub', 'assignments', '9', '[{"key":"tg:401","value":{"shard":"a","groups":[]},"at":1798790403357}]', '5'),
  ('keeper', 'plugin', '', '2', '13'),
  ('keeper', 'account', 'qq:201', '2', '14'),
  ('keeper', 'chat', 'qq:group:301', '2', '15'),
  ('keeper', 'person', 'qq:101', '2', '16'),
  ('keeper', 'account+chat', 'qq:201 qq:group:301', '2', '17'),
  ('keeper', 'account+person', 'qq:201 qq:101', '2', '18'),
  ('keeper', 'chat+person', 'qq:group:301 qq:101', '2', '19'),
  ('oxherd', 'quota keeper: command fortune', 'qq:group:301/qq:101/', '{"count":1,"until":1798848000000}', '20'),
  ('_skills', 'result', '1fbfc42bfdad5637e5466099f9d766c8adaf07b02f007ff8aa0be3f4bb4f9fac', '{"until":1798876803950,"value":"paid then"}', '22'),
  ('oxherd', 'access', 'role dj qq:101 ', '{"type":"role","role":"dj","user":"qq:101"}', '23'),
  ('oxherd', 'access', 'block  qq:103 ', '{"type":"block","user":"qq:103"}', '24'),
  ('oxherd', 'access', 'plugin repeater  qq:group:301', '{"type":"plugin","plugin":"repeater","on":true,"chat":"qq:group:301"}', '25'),
  ('$hub', 'assignments', '10', '[{"key":"qq:201","value":{"shard":"a","pin":"a","groups":["qq:group:301"]},"at":1798790404117}]', '26'),
  ('@oxherd', 'incumbent', 'tg:group:-1000000000402', '{"account":"tg:401","time":1798790405}', '28'),
  ('oxherd', 'chat+person:menu', 'tg:private:404 tg:404', '{"stack":[{"menu":"oxherd/main","state":{},"trail":[],"step":"applications","page":0},{"menu":"keeper/shelf","state":{},"trail":[],"step":"browse","page":0},{"menu":"keeper/order","step":"amount","page":0,"trail":[],"state":{"item":"rice"}}],"shown":{"account":"tg:401","token":"6e286dd49c99","buttons":["back","home"],"commands":[],"text":true,"files":[]}}', '32'),
  ('oxherd/telegram', 'panel menu tg:404', 'in/tg:private:404', '{"account":"tg:401","ids":[6],"editable":true,"at":1798790405934}', '33'),
  ('oxherd/telegram', 'cursor', 'tg:401', '{"offset":700000007,"at":1798790406062}', '34');
INSERT INTO "oxherd"."telegram_facts" ("subject", "fact", "revision") VALUES
  ('tg:401', '{"type": "login", "account": "tg:401", "username": "a_bot"}', '1'),
  ('tg:401 tg:group:-1000000000402', '{"chat": "tg:group:-1000000000402", "role": "member", "type": "in", "account": "tg:401", "mutedUntil": 0}', '2');
INSERT INTO "public"."repeater_pairings" ("chat", "cue", "reply", "count", "seen") VALUES
  ('qq:group:301', '今天吃什么', '火锅', '2', '1798790404');
SELECT setval('"oxherd"."lease_owners_id_seq"', 1, true);
SELECT setval('"oxherd"."leases_fence_seq"', 22, true);
SELECT setval('"oxherd"."migrations_id_seq"', 4, true);
SELECT setval('"oxherd"."migrations_repeater_ccb0a111_id_seq"', 1, true);
SELECT setval('"oxherd"."queue_id_seq"', 15, true);
SELECT setval('"oxherd"."state_version_seq"', 34, true);
SELECT setval('"oxherd"."telegram_facts_revision_seq"', 2, true);
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
ALTER TABLE ONLY "oxherd"."dead_letters"
    ADD CONSTRAINT "dead_letters_pkey" PRIMARY KEY ("id");
ALTER TABLE ONLY "oxherd"."files"
    ADD CONSTRAINT "files_plugin_name_pk" PRIMARY KEY ("plugin", "name");
ALTER TABLE ONLY "oxherd"."lease_owners"
    ADD CONSTRAINT "lease_owners_pkey" PRIMARY KEY ("id");
ALTER TABLE ONLY "oxherd"."leases"
    ADD CONSTRAINT "leases_pkey" PRIMARY KEY ("name");
ALTER TABLE ONLY "oxherd"."marks"
    ADD CONSTRAINT "marks_pkey" PRIMARY KEY ("name");
ALTER TABLE ONLY "oxherd"."migrations"
    ADD CONSTRAINT "migrations_pkey" PRIMARY KEY ("id");
ALTER TABLE ONLY "oxherd"."migrations_repeater_ccb0a111"
    ADD CONSTRAINT "migrations_repeater_ccb0a111_pkey" PRIMARY KEY ("id");
ALTER TABLE ONLY "oxherd"."queue"
    ADD CONSTRAINT "queue_pkey" PRIMARY KEY ("id");
ALTER TABLE ONLY "oxherd"."queue_sizes"
    ADD CONSTRAINT "queue_sizes_pkey" PRIMARY KEY ("queue");
ALTER TABLE ONLY "oxherd"."state"
    ADD CONSTRAINT "state_plugin_name_scope_pk" PRIMARY KEY ("plugin", "name", "scope");
ALTER TABLE ONLY "oxherd"."telegram_facts"
    ADD CONSTRAINT "telegram_facts_pkey" PRIMARY KEY ("subject");
ALTER TABLE ONLY "oxherd"."telegram_facts"
    ADD CONSTRAINT "telegram_facts_revision_key" UNIQUE ("revision");
ALTER TABLE ONLY "public"."repeater_pairings"
    ADD CONSTRAINT "repeater_pairings_pkey" PRIMARY KEY ("chat", "cue", "reply");
CREATE INDEX "marks_expiry" ON "oxherd"."marks" USING "btree" ("expires_at");
CREATE INDEX "queue_delayed" ON "oxherd"."queue" USING "btree" ("queue", "run_at") WHERE "delayed";
CREATE UNIQUE INDEX "queue_keys" ON "oxherd"."queue" USING "btree" ("key", "queue") WHERE ("key" IS NOT NULL);
CREATE INDEX "queue_lines" ON "oxherd"."queue" USING "btree" ("queue", "priority", "line", "id") WHERE (NOT "delayed");
CREATE INDEX "repeater_pairings_strong" ON "public"."repeater_pairings" USING "btree" ("chat") WHERE ("count" >= 3);
CREATE TRIGGER "grown" AFTER INSERT ON "oxherd"."queue" REFERENCING NEW TABLE AS "changed" FOR EACH STATEMENT EXECUTE FUNCTION "oxherd"."queue_resized"();
CREATE TRIGGER "shrunk" AFTER DELETE ON "oxherd"."queue" REFERENCING OLD TABLE AS "changed" FOR EACH STATEMENT EXECUTE FUNCTION "oxherd"."queue_resized"();
CREATE TRIGGER "turn" BEFORE INSERT OR DELETE ON "oxherd"."queue" FOR EACH STATEMENT EXECUTE FUNCTION "oxherd"."queue_turn"();
