-- Functions, so that their plans are kept and yet stay on the primary key: one made while the table was small would scan it.
CREATE FUNCTION "oxherd"."state_read"(plugins text[], names text[], scopes text[])
RETURNS TABLE (place bigint, "json" text, version bigint) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN QUERY SELECT k.place, s.json, s.version
    FROM unnest(plugins, names, scopes) WITH ORDINALITY k(plugin, name, scope, place), LATERAL (
      SELECT t.json, t.version FROM oxherd.state t WHERE (t.plugin, t.name, t.scope) = (k.plugin, k.name, k.scope) LIMIT 1
    ) s;
END $$;
--> statement-breakpoint
-- Writes each row that is still at its version, and returns those with their new one. `jsons` has a line for each, which
-- is empty to delete it. A row that another has locked counts as changed, so only inserts wait. The caller puts those
-- first and in order, so no two calls can deadlock.
CREATE FUNCTION "oxherd"."state_write"(plugins text[], names text[], scopes text[], versions bigint[], jsons text)
RETURNS TABLE (place integer, written bigint) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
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
