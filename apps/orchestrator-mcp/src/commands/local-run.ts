import { toAppError } from '@quarterdeck/base';
import type { CommandContext } from '@quarterdeck/mcp-core';
import { runInBackground } from '../local/background.js';

/** The background process. The client that started it reads stdout to learn why it could not. */
export async function runLocal({ open, signal, terminal }: CommandContext): Promise<void> {
  const context = open();
  try {
    await runInBackground(context, signal);
  } catch (error) {
    const body = toAppError(error)?.toBody();
    if (body) terminal.stdout.write(JSON.stringify(context.redactor.maskFields(body)));
    throw error;
  }
}
