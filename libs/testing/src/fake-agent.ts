import os from 'node:os';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';

type Trait =
  | '--load-only'
  | '--no-resume'
  | '--no-system-prompt'
  | '--no-http'
  | '--no-login'
  | '--key-login'
  | '--mode-option';

/**
 * A tiny real ACP agent that echoes its prompt. If the prompt's first line is one of the steps in
 * fake-agent.mjs, such as `sleep 0.5` or `fail`, it follows each line instead.
 * Joined with spaces, this is a value for AGENT_COMMAND.
 */
export function scriptedAgentCommand(...traits: Trait[]): [string, ...string[]] {
  const script = path.join(packageInfo().root, 'libs/testing/src/fake-agent.mjs');
  const conversations = path.join(process.env.QUARTERDECK_TEST_FOLDER ?? os.tmpdir(), 'scripted-agent');
  return [process.execPath, script, conversations, ...traits];
}
