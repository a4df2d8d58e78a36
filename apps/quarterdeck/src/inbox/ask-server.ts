import { type Environment, type ErrorBody, isRecord, toAppError } from '@quarterdeck/base';
import { type AttentionList, AttentionPage, ErrorSchema, findBin } from '@quarterdeck/mcp-core';
import type { Context } from '../context.js';
import { runBin } from '../run-bin.js';

type Answer = AttentionList | { error: Omit<ErrorBody, 'retryable'> };

const Printed = AttentionPage.pick({ items: true, problems: true });
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** Runs a server's `--attention`, which needs no service. One that outlasts the time limit is ended. */
export async function askServer(
  name: string,
  env: Environment,
  seconds: number,
  { root, signal }: Context,
): Promise<Answer> {
  let bin: string;
  try {
    bin = findBin(root, name);
  } catch (error) {
    return { error: { ...toAppError(error)!.toBody(), code: 'unavailable' } };
  }
  const options = {
    env,
    signal,
    timeout: seconds * 1000,
    killSignal: 'SIGKILL',
    maxBuffer: MAX_OUTPUT_BYTES,
  } as const;
  const { printed, failure } = await runBin(bin, ['--attention'], options);
  const list = Printed.safeParse(printed).data;
  if (list) return list;
  const error = ErrorSchema.safeParse(isRecord(printed) && printed.error).data;
  if (error) return { error };
  const hint = `Run \`${name} doctor\`.`;
  return failure?.killed
    ? {
        error: {
          code: 'timeout',
          message: `It gave no answer within ${seconds} s.`,
          hint: `${hint} --timeout waits longer.`,
        },
      }
    : { error: { code: 'upstream', message: 'It ended without an answer.', hint } };
}
