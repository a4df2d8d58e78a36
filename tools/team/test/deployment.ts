import path from 'node:path';
import {
  coordinatorAuthentication,
  COORDINATOR_SERVER_SETTINGS,
  startCoordinator,
} from '@quarterdeck/coordinator';
import { createContext, Settings } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import {
  runBin,
  scriptedAgentCommand,
  serveHandlers,
  startBin,
  startOAuthProvider,
  startScriptedModel,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { http } from 'msw';

const SERVERS = ['todo', 'supervisord', 'coder-fleet', 'orchestrator'];

export const audienceOf = (service) =>
  `https://${service}.example.com${SERVERS.includes(service) ? '/mcp' : ''}`;

/** Every service that a team runs, with OAuth on. `defer` takes what ends a part. */
export async function startDeployment(defer) {
  const parts = [];
  const kept = (part) => (parts.push(part), defer(() => (part.close ?? part.stop)()), part);
  const provider = kept(await startOAuthProvider());
  const tenant = kept(
    await serveHandlers(http.get('*/.well-known/jwks.json', () => fetch(`${provider.issuer}/jwks`))),
  );
  const daemon = kept(await startSupervisord({ programs: '[program:web]\ncommand=sleep 600\n' }));
  const coder = kept(await startSimulator());
  const model = kept(
    await startScriptedModel(({ last }) =>
      last.content === 'Delegate' ? { calls: [['start_agent_session', { prompt: 'Work' }]] } : 'Hello there.',
    ),
  );
  const env = {
    ...daemon.env,
    ...model.env,
    QUARTERDECK_HOME: temporaryFolder(),
    SUPERVISORD_PROGRAMS_DIR: path.join(daemon.folder, 'conf.d'),
    SUPERVISORD_EDIT_CONFIG: 'true',
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
    CODER_LEGACY_NAMES: 'true',
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
    MCP_SERVER_TIMEOUT: '30',
    OAUTH_ISSUER: provider.issuer,
    MCP_PUBLIC_URL: 'https://{server}.example.com',
  };

  // It runs in this process, since only the library says which routes it serves.
  const auth0 = {
    AUTH_ENABLED: 'true',
    AUTH0_REQUIRE_SCOPES: 'true',
    AUTH0_DOMAIN: tenant.url,
    AUTH0_AUDIENCE: audienceOf('coordinator'),
  };
  const specs = COORDINATOR_SERVER_SETTINGS;
  const settings = new Settings({ program: 'test', specs, env: { ...env, ...auth0 }, findDotenv: false });
  const context = createContext(settings, { write() {} });
  const authenticate = coordinatorAuthentication(context);
  const coordinator = kept(await startCoordinator(context, { host: '127.0.0.1', port: 0, authenticate }));
  env.AGENT_ORCHESTRATOR_API_URL = coordinator.url;

  const runner = kept(startBin('orchestrator-mcp', ['runner'], env));
  const servers = await Promise.all(
    SERVERS.map(async (name) => {
      const bin = `${name}-mcp`;
      const { url } = await kept(startBin(bin, ['--http', '--port', '0'], env)).logLine('listening');
      const { tools, prompts } = JSON.parse((await runBin(bin, ['--manifest'], env)).stdout);
      return { name, url, tools, prompts };
    }),
  );
  const ASSISTANT_MCP_SERVERS = servers.map(({ name, url }) => `${name}-mcp=${url}`).join();
  const assistant = kept(
    startBin('quarterdeck-assistant', [], { ...env, ASSISTANT_MCP_SERVERS, APP_PORT: '0' }),
  );
  await runner.logLine('The runner is ready');
  return {
    settings,
    servers,
    coordinator,
    logs: () => parts.flatMap(({ output = {} }) => Object.values(output)).join('\n'),
    assistantUrl: (await assistant.logLine('listening')).url,
    /** A JWT of the issuer that the service trusts. */
    jwtFor: (service, claims) =>
      provider.mint({
        sub: 'carol',
        aud: audienceOf(service),
        ...(service === 'coordinator' && { iss: `${tenant.url}/` }),
        ...claims,
      }),
  };
}
