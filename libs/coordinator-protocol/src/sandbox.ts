import * as z from 'zod';

/** A host, or with `isWildcard` the hosts below it. */
export interface HostRule {
  host: string;
  isWildcard: boolean;
  ports: number[];
}

const WEB_PORTS = [80, 443];
const LABEL = '[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?';
const RULE = new RegExp(`^(\\*\\.)?(${LABEL}(?:\\.${LABEL})*)(?::([1-9]\\d{0,4}))?$`);

export const isLocalHost = (host: string): boolean => host === 'localhost' || host === '127.0.0.1';

/** Reads `host`, `host:port`, `*.domain` or `*.domain:port`. Undefined for anything else. */
export function parseHostRule(text: string): HostRule | undefined {
  const [, star, host, port] = (text.length <= 260 && RULE.exec(text.toLowerCase())) || [];
  if (!host || Number(port) > 65_535) return undefined;
  const endsInNumber = /(^|\.)(\d+|0x[0-9a-f]*)$/.test(host);
  // A resolver reads `0x7f.1` as an address too, so only the plain form counts as one.
  if (endsInNumber && (star || !z.ipv4().safeParse(host).success)) return undefined;
  if (isLocalHost(host) && (star || !port)) return undefined;
  return { host, isWildcard: Boolean(star), ports: port ? [Number(port)] : WEB_PORTS };
}

function coversHost(outer: HostRule, inner: Pick<HostRule, 'host' | 'isWildcard'>): boolean {
  if (outer.isWildcard)
    return inner.host.endsWith(`.${outer.host}`) || (inner.isWildcard && inner.host === outer.host);
  return !inner.isWildcard && (inner.host === outer.host || [inner.host, outer.host].every(isLocalHost));
}

export const hostRulesOf = (allow: string[]): HostRule[] =>
  allow.flatMap((text) => parseHostRule(text) ?? []);

export function allowsHost(allow: string[], host: string, port: number): boolean {
  const asked = parseHostRule(`${host}:${port}`);
  if (!asked || asked.isWildcard) return false;
  return hostRulesOf(allow).some((rule) => rule.ports.includes(port) && coversHost(rule, asked));
}

/** The rules that allow just what both lists allow. */
export function commonHosts(first: string[], second: string[]): string[] {
  const common = hostRulesOf(first).flatMap((one) =>
    hostRulesOf(second).flatMap((other) => {
      const narrower = coversHost(other, one) ? one : coversHost(one, other) ? other : undefined;
      const ports = one.ports.filter((port) => other.ports.includes(port));
      if (!narrower || ports.length === 0) return [];
      return `${narrower.isWildcard ? '*.' : ''}${narrower.host}${ports.length > 1 ? '' : `:${ports[0]}`}`;
    }),
  );
  return [...new Set(common)];
}

/** Nothing in a sandbox may listen below this. */
export const LOWEST_LOCAL_PORT = 1024;

const isLowLocalPort = ({ host, ports }: HostRule): boolean =>
  isLocalHost(host) && ports[0]! < LOWEST_LOCAL_PORT;

const AllowedHost = z
  .string()
  .trim()
  .refine(
    (text) => parseHostRule(text) !== undefined,
    'Write a host as example.com, example.com:8443 or *.example.com, without a scheme or path. localhost needs its port',
  )
  .refine(
    (text) => !hostRulesOf([text]).some(isLowLocalPort),
    `A port of localhost must be ${LOWEST_LOCAL_PORT} or above`,
  );

const ReadablePath = z
  .string()
  .max(4096)
  .regex(/^~?\/[^\0]+$/, 'Write a path that begins with / or ~/');

/** What a sandbox lets through, besides the facade, the agent's model and the session's own folder. */
export const SandboxRules = z.strictObject({
  allow: z
    .array(AllowedHost)
    .max(500)
    .default([])
    .describe(
      "Hosts: `example.com` (ports 80 and 443), `example.com:8443`, `10.0.0.5:8080`, `*.example.com` (those below it only), or `localhost:5432` for any TCP to the runner's machine, from port 1024.",
    ),
  read: z
    .array(ReadablePath)
    .max(200)
    .default([])
    .describe(
      'Further files and folders, read-only, such as `~/.npmrc`. A whole home folder, `/`, `/tmp` and `/run` are refused.',
    ),
});
export type SandboxRules = z.output<typeof SandboxRules>;

/** `sandbox` as people write it in a blueprint or a profile. It gives rules, or undefined for no sandbox. */
export const SandboxField = z
  .preprocess(
    (value) => (value === true ? {} : value === false ? null : value),
    z
      .strictObject(SandboxRules.shape, {
        error: ({ code }) =>
          code === 'invalid_type' ? 'Write true, or an object with "allow" and "read"' : undefined,
      })
      .nullish(),
  )
  .transform((rules) => rules ?? undefined)
  .optional();

/** The sandbox that a session is in, as its runner built it. It is also the most that a child may have. */
export const SessionSandbox = z.object({
  /** With the model's hosts. */
  allow: z.array(z.string()),
  read: z.array(z.string()),
  hostname: z.string(),
  /** The project folder or worktree that it may write. */
  folder: z.string(),
  /** The folder is a worktree with a private repository, which only the runner that made it can mount. */
  is_worktree: z.boolean(),
});
export type SessionSandbox = z.output<typeof SessionSandbox>;

/** What binds a run whatever its blueprint and profile say. */
export const SandboxBounds = z.object({
  /** That of the session's earlier turns. */
  own: SessionSandbox.nullish(),
  /** The run works in this one's folder. */
  parent: SessionSandbox.nullish(),
  /** Those further up, which may have been narrowed since the parent's last turn. */
  above: z.array(SessionSandbox).optional(),
});
export type SandboxBounds = z.output<typeof SandboxBounds>;

/** The API level from which coordinators keep a session's sandbox and runners build one. */
export const SANDBOX_LEVEL = 4;
