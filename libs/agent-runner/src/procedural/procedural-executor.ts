import { AppError, isDeeperThan, isRecord, MAX_VALUE_DEPTH, parseJson } from '@quarterdeck/base';
import { toCommand } from '../agents/command-line.js';
import type { Executor } from '../executor.js';
import { summarizeProject } from './project-summary.js';
import { runProgram } from './run-program.js';
import { scriptCommand, toArguments } from './script-command.js';

/** @limit Each of a script's two output streams. A longer one loses its middle. */
const MAX_OUTPUT_BYTES = 512 * 1024;
const QUOTED_CHARACTERS = 2000;
const TOO_DEEP = `The script's JSON is nested more than ${MAX_VALUE_DEPTH} levels deep. Have it print a flatter value.`;

export const proceduralExecutor: Executor = async (turn) => {
  const { name, command, script_path: script } = turn.blueprint ?? {};
  if (command === 'builtin:project-summary') return { result: await summarizeProject(turn) };
  const program = script ? scriptCommand(script) : command ? toCommand(command) : undefined;
  if (!program)
    throw new AppError(
      'not_configured',
      `The blueprint "${name}" names no script that this runner can reach.`,
      { hint: 'Give it a script or a command.' },
    );

  const { status, stdout, stderr } = await runProgram(
    turn,
    [...program, ...toArguments(turn.run.parameters)],
    MAX_OUTPUT_BYTES,
  );
  if (status === undefined)
    return {
      ...(stdout && { result: { result_text: stdout, result_data: null } }),
      error: 'The script was interrupted.',
    };
  // Parsed before its depth is judged: plain output, such as a coloured log, may be full of opening brackets.
  const printed = parseJson(stdout.trim(), Infinity);
  const isTooDeep = isRecord(printed) && isDeeperThan(MAX_VALUE_DEPTH, printed);
  const result = {
    result_text: stdout,
    result_data: isRecord(printed) && !isTooDeep ? printed : { return_code: status, stdout, stderr },
  };
  if (status === 0) return isTooDeep ? { result, error: TOO_DEEP } : { result };
  const ending = typeof status === 'number' ? `exited with status ${status}` : `was ended by ${status}`;
  const lastWords = turn.redactor
    .mask(stderr.trim() || stdout.trim(), { byShape: true })
    .slice(-QUOTED_CHARACTERS);
  return { result, error: `The script ${ending}${lastWords ? `: ${lastWords}` : '.'}` };
};
