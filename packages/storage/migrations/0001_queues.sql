CREATE TABLE "oxherd"."queue" (
  "id" bigserial PRIMARY KEY,
  "queue" text COLLATE "C" NOT NULL,
  -- ':' and the name given, or '~' and the padded id for a row that waits for no other.
  "line" text COLLATE "C" NOT NULL,
  "priority" smallint NOT NULL,
  "key" text COLLATE "C",
  -- A delayed row joins its line at run_at. Any other holds up its line until then.
  "delayed" boolean NOT NULL DEFAULT false,
  "run_at" double precision NOT NULL,
  "attempts" integer NOT NULL DEFAULT 0,
  -- Raised by every commit on the row, so that none holds twice.
  "stamp" integer NOT NULL DEFAULT 0,
  "receipt" text,
  "payload" bytea NOT NULL,
  "progress" bytea
);
--> statement-breakpoint
CREATE INDEX "queue_lines" ON "oxherd"."queue" ("queue", "priority", "line", "id") WHERE NOT "delayed";
--> statement-breakpoint
CREATE INDEX "queue_delayed" ON "oxherd"."queue" ("queue", "run_at") WHERE "delayed";
--> statement-breakpoint
CREATE UNIQUE INDEX "queue_keys" ON "oxherd"."queue" ("key", "queue") WHERE "key" IS NOT NULL;
--> statement-breakpoint
CREATE TABLE "oxherd"."queue_sizes" ("queue" text COLLATE "C" PRIMARY KEY, "size" integer NOT NULL) WITH (fillfactor = 20);
--> statement-breakpoint
CREATE TABLE "oxherd"."dead_letters" (
  "id" bigint PRIMARY KEY,
  "queue" text COLLATE "C" NOT NULL,
  "line" text COLLATE "C" NOT NULL,
  "priority" smallint NOT NULL,
  "key" text COLLATE "C",
  "attempts" integer NOT NULL,
  "died_at" double precision NOT NULL,
  "error" text NOT NULL,
  "payload" bytea NOT NULL,
  "progress" bytea
);
--> statement-breakpoint
CREATE TABLE "oxherd"."marks" ("name" text COLLATE "C" PRIMARY KEY, "expires_at" double precision NOT NULL, "value" bytea);
--> statement-breakpoint
CREATE INDEX "marks_expiry" ON "oxherd"."marks" ("expires_at");
--> statement-breakpoint
-- A process is alive while its session holds the advisory lock on its id.
CREATE TABLE "oxherd"."lease_owners" (
  "id" serial PRIMARY KEY,
  "revision" integer NOT NULL DEFAULT 0,
  "wishes" jsonb NOT NULL DEFAULT '{}'
);
--> statement-breakpoint
CREATE TABLE "oxherd"."leases" ("name" text COLLATE "C" PRIMARY KEY, "owner" integer NOT NULL, "fence" bigserial);
--> statement-breakpoint
CREATE VIEW "oxherd"."live_owners" AS
  SELECT objid::integer AS id FROM pg_locks
  WHERE locktype = 'advisory' AND classid = 1870161970 AND objsubid = 2 AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
--> statement-breakpoint
-- Writers take turns. Each brings a whole batch, so this costs little, and no two can deadlock or both pass a check.
CREATE FUNCTION "oxherd"."queue_turn"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(1870161969, 0);
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE FUNCTION "oxherd"."queue_resized"() RETURNS trigger LANGUAGE plpgsql AS $$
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
--> statement-breakpoint
CREATE TRIGGER "turn" BEFORE INSERT OR DELETE ON "oxherd"."queue" EXECUTE FUNCTION "oxherd"."queue_turn"();
--> statement-breakpoint
CREATE TRIGGER "grown" AFTER INSERT ON "oxherd"."queue" REFERENCING NEW TABLE AS changed
  EXECUTE FUNCTION "oxherd"."queue_resized"();
--> statement-breakpoint
CREATE TRIGGER "shrunk" AFTER DELETE ON "oxherd"."queue" REFERENCING OLD TABLE AS changed
  EXECUTE FUNCTION "oxherd"."queue_resized"();
--> statement-breakpoint
-- Hops from line to line along the index, so that it costs the same however long the lines are. It ends with a row
-- that has no id, and tells when the next delayed row is due. A queue's size swings too fast for statistics to
-- follow, so here and below the planner is left nothing but the indexes.
CREATE FUNCTION "oxherd"."queue_take"(
  of_queue text, cursors text[], busy text[], room integer, low_room integer, per_line integer, now_ms double precision
) RETURNS SETOF "oxherd"."queue" LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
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
--> statement-breakpoint
-- Commits many units of work, each wholly or not at all, and returns those that it refused. No two of them touch
-- the same row, state key or mark.
CREATE FUNCTION "oxherd"."queue_commit"(
  sender text, now_ms double precision, max_size integer, steps jsonb, fences jsonb, writes jsonb, marks jsonb, changes jsonb
) RETURNS jsonb LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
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
