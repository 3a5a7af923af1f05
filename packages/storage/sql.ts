import type pg from "pg";
import type { Checkout, CheckoutLimits } from "./checkout.ts";

/** The pool itself, for the parts of the runtime that keep tables of their own. */
export interface Sql {
  /** Then this process is the database's only client, and has one connection. */
  readonly embedded: boolean;
  /** The pool's size now. */
  size(): number;
  query(query: pg.QueryConfig): Promise<pg.QueryResult>;
  /** A connection that counts against the budget until it is discarded. */
  hold(limits: CheckoutLimits): Promise<Checkout>;
}
