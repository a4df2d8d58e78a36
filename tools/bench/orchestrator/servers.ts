import { startBin } from '@quarterdeck/testing';
import type { Defer } from '../harness.js';
import { TOKEN } from './client.js';

/** A new coordinator, and a new runner with these settings. */
export async function startServers(
  defer: Defer,
  runnerEnv: Record<string, string>,
): Promise<{ url: string; runnerPid: number | undefined }> {
  const coordinator = startBin('orchestrator-mcp', ['coordinator', '--port', '0'], {
    AGENT_ORCHESTRATOR_TOKEN: TOKEN,
  });
  defer(() => coordinator.stop());
  const url = String((await coordinator.logLine('listening')).url);
  const runner = startBin('orchestrator-mcp', ['runner'], {
    AGENT_ORCHESTRATOR_TOKEN: TOKEN,
    AGENT_ORCHESTRATOR_API_URL: url,
    ...runnerEnv,
  });
  defer(() => runner.stop());
  await runner.logLine('The runner is ready');
  return { url, runnerPid: runner.child.pid };
}
