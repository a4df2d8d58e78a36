import { type RunnerOptions, type RunningRunner, startRunner } from '@quarterdeck/agent-runner';
import { BASE_SETTINGS, type ServiceContext, Settings } from '@quarterdeck/base';
import { MCP_SETTINGS, Runtime } from '@quarterdeck/mcp-core';
import { startHttpServer } from '@quarterdeck/mcp-core/http';
import { RunnersCoordinator } from './connect/runners.js';
import { facadeServer } from './wiring.js';

interface RunnerWithFacadeOptions extends Pick<RunnerOptions, 'urls' | 'credentials' | 'signal'> {
  /** True if the runner serves other clients than the one that started it, whose --read-only and --tools then do not apply. */
  isShared: boolean;
}

/** A runner whose agents reach the orchestrator's tools, each with its own run's token and no other. */
export function startRunnerWithFacade(
  context: ServiceContext,
  { isShared, ...options }: RunnerWithFacadeOptions,
): Promise<RunningRunner> {
  const inherited = [
    BASE_SETTINGS.logLevel,
    ...(isShared ? [] : [MCP_SETTINGS.readOnly, MCP_SETTINGS.tools]),
  ];
  const settings = new Settings({
    program: facadeServer.name,
    env: Object.fromEntries(inherited.map(({ name }) => [name, context.settings.text(name)])),
    findDotenv: false,
  });
  return startRunner(context, {
    ...options,
    startFacade(runner) {
      const source = new RunnersCoordinator(context, runner.coordinatorUrl, options.credentials);
      const services = { ...context, source, placeChild: runner.placeChild };
      const runtime = new Runtime(
        { ...facadeServer, createServices: () => services },
        { ...context, settings },
        runner.tracer,
      );
      return startHttpServer(runtime, {
        host: '127.0.0.1',
        port: 0,
        authenticate: (token = '') => runner.agentOfToken(token),
      });
    },
  });
}
