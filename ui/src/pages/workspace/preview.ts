/**
 * Where to open a dev server, given the host name that the app is open on.
 * Cookies ignore ports, so on the app's own host name the agent's code would be sent the board's session.
 */
export function previewOf(url: string, appHost: string) {
  const link = new URL(url);
  link.hostname = appHost === "localhost" ? "127.0.0.1" : "localhost";
  return { href: link.href, host: link.host, elsewhere: !["localhost", "127.0.0.1", "[::1]"].includes(appHost) };
}
