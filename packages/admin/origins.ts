import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";

/**
 * Refuses what a browser sends on behalf of another site. That site may also have pointed its own name at this address,
 * and so be the same origin. Only a name with a dot can be registered, so others need no listing.
 */
export function ownOriginOnly(host: string, allowedHosts: readonly string[]): MiddlewareHandler {
  const isOurs = (name: string) =>
    !name.includes(".") ||
    name.endsWith(".localhost") ||
    isIP(name.replace(/^\[|]$/g, "")) !== 0 ||
    name === host ||
    allowedHosts.includes(name);
  return async (c, next) => {
    const url = new URL(c.req.url);
    if (!isOurs(url.hostname)) {
      return c.json({ error: "This host name is not allowed. Add it to OXHERD_ADMIN_ALLOWED_HOSTS." }, 403);
    }
    const origin = c.req.header("origin");
    // A proxy may have rewritten the host, and the origin is then the name that it serves.
    const from = origin === undefined ? url : URL.parse(origin);
    const isOwn = from !== null && (from.host === url.host || allowedHosts.includes(from.host));
    // A link may lead here from anywhere.
    const isEmbedded =
      /-site$/.test(c.req.header("sec-fetch-site") ?? "") && c.req.header("sec-fetch-dest") !== "document";
    return isOwn && !isEmbedded ? next() : c.json({ error: "Other web origins are not served." }, 403);
  };
}

export const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    imgSrc: ["'self'", "data:"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    objectSrc: ["'none'"],
  },
  xFrameOptions: "DENY",
  // Whether there is TLS is for a proxy to say.
  strictTransportSecurity: false,
});
