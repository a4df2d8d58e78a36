export type Access = 'read' | 'write';

/** `write` includes `read`, a bare one covers every server, and `admin` covers everything. */
export type Scope = Access | `${string}:${Access}` | 'runner' | 'admin';

/** A server's name in scopes, such as `todo` in `todo:read`. */
export const scopeNameOf = (server: string): string => server.replace(/-mcp$/, '');

export const isScope = (text: unknown): text is Scope =>
  typeof text === 'string' && /^(([a-z][a-z0-9-]*:)?(read|write)|runner|admin)$/.test(text);

export function hasScope({ scopes }: { scopes: readonly Scope[] }, wanted: Scope): boolean {
  const [, server = '', access] = /^(.+:)?(read|write)$/.exec(wanted) ?? [];
  const enough = access ? [access, 'write'].flatMap((each) => [each, server + each]) : [wanted];
  return scopes.some((scope) => scope === 'admin' || enough.includes(scope));
}
