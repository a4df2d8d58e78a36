import { createHash, randomBytes } from 'node:crypto';

/** A prompt, and a text that is not in it but must be in the answer. */
export interface Question {
  input: string;
  expected: string;
}

/** A template's own instructions may tell its agents to commit and push. */
export const limited = (prompt: string): string =>
  `${prompt}\nThis is a test of the connection. Do nothing else: change no other file, never push, and open no pull request.`;

const nonce = (): string => randomBytes(4).toString('hex');

/** Only running the command gives the answer. It prints nothing unless `condition` succeeds. */
export function hashQuestion(condition = 'true'): Question {
  const text = nonce();
  return {
    input: `Run \`${condition} && printf %s ${text} | sha256sum\` in the workspace and reply with what it prints.`,
    expected: createHash('sha256').update(text).digest('hex').slice(0, 16),
  };
}

/** Needs no tool, so it is quick, and holds whatever the workspace lacks. */
export function wordQuestion(): Question {
  const [first, second] = [nonce(), nonce()];
  return {
    input: `Join "${first}" and "${second}" into one word and reply with it.`,
    expected: first + second,
  };
}

export const sleepPrompt = (seconds: number): string =>
  `Run \`sleep ${seconds}\` in the foreground, with a timeout of ten minutes. Do not end your turn before it has ended.`;

export const SUB_AGENT_PROMPT =
  'Spawn one sub-agent that may run commands, and tell it to run "sleep 300" in the foreground with a timeout ' +
  'of ten minutes and to do nothing else. Do not wait for it: end your turn at once.';

export const PLAN_PROMPT =
  "Propose a plan of one step for printing today's date. Do not explore the workspace.";

export const SCRATCH_FILE = 'quarterdeck-note.txt';

/** Coder learns of a repository from the chat's file tools, and its diff needs a first commit. */
export function scratchQuestion(folder: string): Question {
  const identity = '-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false';
  const file = `${folder}/${SCRATCH_FILE}`;
  const { input, expected } = hashQuestion(`git -C ${folder} rev-parse HEAD && test -s ${file}`);
  const steps = [
    `1. Run \`git init ${folder} && git -C ${folder} ${identity} commit --allow-empty -m scratch\`.`,
    `2. With your tool for writing files, write "hello" to ${file}. Do not commit it.`,
    `3. ${input}`,
  ];
  return { input: steps.join('\n'), expected };
}

/** Of the turn behind which a message is queued. */
export const QUEUE_SLEEP_SECONDS = 10;
