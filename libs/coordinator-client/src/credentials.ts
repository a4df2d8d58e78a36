/** Where the coordinator's bearer token comes from. */
export interface Credentials {
  /** The next step when the coordinator refuses the token. */
  readonly repair: string;
  token(): Promise<string>;
  /** Forgets a refused token, so that the next one is new. Absent when there is no other. */
  discard?(token: string): void;
  close?(): Promise<void>;
}

export function fixedToken(token: string): Credentials {
  return {
    repair:
      "Set AGENT_ORCHESTRATOR_TOKEN to the coordinator's token, or run `npx nx secrets orchestrator-mcp`.",
    token: () => Promise.resolve(token),
  };
}

export function runToken(token: string): Credentials {
  return {
    repair: "A run's token works only while that run is active, and only for its session's descendants.",
    token: () => Promise.resolve(token),
  };
}
