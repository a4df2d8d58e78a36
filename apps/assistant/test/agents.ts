import { runBin, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';

/** Settings for a real local coordinator with the scripted agent. Call it before the assistant is opened. */
export function withAgents() {
  const QUARTERDECK_HOME = temporaryFolder();
  onTestFinished(
    async () => void (await runBin('orchestrator-mcp', ['local', 'stop', '--force'], { QUARTERDECK_HOME })),
  );
  return { QUARTERDECK_HOME, AGENT_COMMAND: scriptedAgentCommand().join(' ') };
}
