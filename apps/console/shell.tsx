import { useEffect, useRef, useState } from "preact/hooks";
import type { RaisedAlert, ShardObservability } from "#admin";
import { ask, signOut } from "./api.ts";
import { clock } from "./format.ts";
import { Accounts } from "./pages/accounts.tsx";
import { Overview } from "./pages/overview.tsx";
import { Plugins } from "./pages/plugins.tsx";
import { Queues } from "./pages/queues.tsx";
import { Sandbox } from "./pages/sandbox.tsx";
import { Shards } from "./pages/shards.tsx";
import { Skills } from "./pages/skills.tsx";
import { Trace } from "./pages/trace.tsx";
import { Brand, Switches } from "./parts/brand.tsx";
import { Confirmation, Toast } from "./parts/dialogs.tsx";
import { Icon } from "./parts/icon.tsx";
import { usePoll } from "./poll.ts";
import { useWords } from "./preferences.ts";

/** What every page is given. */
export interface PageProps {
  readonly fleet: ShardObservability;
  readonly alerts: readonly RaisedAlert[];
}

const PAGES = {
  overview: Overview,
  shards: Shards,
  accounts: Accounts,
  plugins: Plugins,
  queues: Queues,
  skills: Skills,
  trace: Trace,
  sandbox: Sandbox,
};
const NAMES = Object.keys(PAGES) as (keyof typeof PAGES)[];

async function loadFleet(): Promise<PageProps> {
  const [fleet, alerts] = await Promise.all([
    ask<ShardObservability>("shard-observability"),
    ask<RaisedAlert[]>("alerts"),
  ]);
  return { fleet, alerts };
}

function usePageName() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return NAMES.find((name) => hash === `#/${name}`);
}

export function Shell() {
  const t = useWords();
  const { data, error, at } = usePoll(loadFleet, 1500);
  const name = usePageName();
  const Page = name && PAGES[name];
  const alerts = data?.alerts.length ?? 0;
  const heading = useRef<HTMLHeadingElement>(null);

  // With no account yet, the sandbox is the one page that has something to show.
  useEffect(() => {
    if (!name && data) location.replace(data.fleet.accounts.known === 0 ? "#/sandbox" : "#/overview");
  }, [name, data]);
  useEffect(() => {
    document.title = `${alerts > 0 ? `(${alerts}) ` : ""}${name ? `${t.pages[name][0]} · ` : ""}Oxherd`;
  }, [name, alerts, t]);
  useEffect(() => {
    document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    scrollTo(0, 0);
  }, [name]);

  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => heading.current?.focus()}>
        {t.skipToContent}
      </button>
      <aside>
        <Brand />
        <nav aria-label={t.navigation}>
          {NAMES.map((page) => (
            <a key={page} href={`#/${page}`} aria-current={page === name ? "page" : undefined}>
              <Icon name={page} />
              {t.pages[page][0]}
              {page === "overview" && alerts > 0 && <span class="badge bad">{alerts}</span>}
            </a>
          ))}
        </nav>
        <Switches>
          <button type="button" class="quiet" title={t.signOut} aria-label={t.signOut} onClick={() => signOut()}>
            <Icon name="leave" />
          </button>
        </Switches>
      </aside>
      <main class={error ? `${name} cut-off` : name}>
        <header>
          <h1 ref={heading} tabIndex={-1}>
            {name && t.pages[name][0]}
          </h1>
          <span class={`badge dot ${error ? "bad" : data ? "good" : ""}`}>
            {error ? t.disconnected : data ? t.live : t.loading}
          </span>
          <p>{name && t.pages[name][1]}</p>
        </header>
        {error && (
          <p class="notice bad outage" role="alert">
            {t.cannotReach} {at && t.shownIsFrom(clock(at))}
          </p>
        )}
        {Page && data && <Page {...data} />}
      </main>
      <Confirmation />
      <Toast />
    </div>
  );
}
