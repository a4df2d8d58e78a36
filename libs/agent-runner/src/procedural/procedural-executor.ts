import { isRecord, parseJson } from '@quarterdeck/base';
import { toCommand } from '../agents/command-line.js';
import type { Executor } from '../executor.js';
import { summarizeProject } from './project-summary.js';
import { runProgram } from './run-program.js';
import { scriptCommand, toArguments } from './script-command.js';

const MAX_OUTPUT_BYTES = 512 * 1024;
const QUOTED_CHARACTERS = 2000;

export const proceduralExecutor: Executor = async (turn) => {
  const { name, command, script_path: script } = turn.blueprint ?? {};
  if (command === 'builtin:project-summary') return { result: await summarizeProject(turn) };
  const program = script ? scriptCommand(script) : command ? toCommand(command) : undefined;
  if (!program) throw new Error(`The blueprint "${name}" names no script that this runner can reach.`);

  const { status, stdout, stderr } = await runProgram(
    turn,
    [...program, ...toArguments(turn.run.parameters)],
    MAX_OUTPUT_BYTES,
  );
  const printed = parseJson(stdout.trim());
  const result = {
    result_text: stdout,
    result_data: isRecord(printed) ? printed : { return_code: status, stdout, stderr },
  };
  if (status === 0) return { result };
  const ending = typeof status === 'number' ? `exited with status ${status}` : `was ended by ${status}`;
  const lastWords = turn.mask(stderr.trim() || stdout.trim()).slice(-QUOTED_CHARACTERS);
  return { result, error: `The script ${ending}${lastWords ? `: ${lastWords}` : '.'}` };
};
