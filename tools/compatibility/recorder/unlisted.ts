// What no bin lists by itself. The recorder tries each entry on the release; add a later release's here.
import type { Service } from '../src/interface/recording.js';

const MCP_ROUTES = ['POST /mcp', 'GET /health', 'GET /metrics'];

const COORDINATOR_ROUTES = [
  ...['health', 'sse/sessions', 'agents', 'agents/{}', 'runs', 'runs/{}', 'runners', 'runner/runs'].map(
    (path) => `GET /${path}`,
  ),
  ...['', '/{}', '/{}/status', '/{}/result', '/{}/events', '/{}/affinity'].map(
    (path) => `GET /sessions${path}`,
  ),
  ...['wait', '{}/stop', '{}/bind', '{}/events'].map((path) => `POST /sessions/${path}`),
  ...['register', 'heartbeat', 'sessions/{}/status'].map((path) => `POST /runner/${path}`),
  ...['started', 'completed', 'failed', 'stopped'].map((report) => `POST /runner/runs/{}/${report}`),
  'POST /runs',
  'POST /runs/{}/stop',
  'PATCH /sessions/{}/metadata',
  'DELETE /sessions/{}',
  'DELETE /runners/{}',
];

/** By command line. The assistant's further routes come from its OpenAPI. */
export const SERVICES: Record<string, Service> = {
  'coder-fleet-mcp --http': { routes: MCP_ROUTES, env: { CODER_LEGACY_NAMES: 'true' } },
  'supervisord-mcp --http': { routes: MCP_ROUTES, env: { SUPERVISORD_PROGRAMS_DIR: '.' } },
  'orchestrator-mcp --http': { routes: MCP_ROUTES },
  'orchestrator-mcp coordinator': { routes: COORDINATOR_ROUTES },
  'todo-mcp --http': { routes: MCP_ROUTES },
  'quarterdeck-assistant': { routes: ['GET /', 'GET /docs', 'GET /openapi.json'] },
};

/** `--help` shows only a command's first alias. */
export const FURTHER_ALIASES: Record<string, Record<string, string[]>> = {
  'supervisord-mcp': { 'reload-config': ['reread'], 'apply-config': ['update'] },
};
