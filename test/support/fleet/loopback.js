const LOOPBACK = new Set(["127.0.0.1", "localhost", "[::1]"]);

export function loopbackUrl(text) {
  const url = new URL(text);
  if (!LOOPBACK.has(url.hostname)) throw new Error(`The fake QQ dials only loopback, not ${url.hostname}.`);
  return url;
}
