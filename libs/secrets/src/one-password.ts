import { isUtf8 } from 'node:buffer';
import { execFile } from 'node:child_process';
import { type Environment, type Redactor, systemCode } from '@quarterdeck/base';

export interface Failure {
  problem: string;
  repair: string;
  /** Every other reference would fail the same way, so none is tried. */
  affectsAll?: boolean;
}

export interface ReadOptions {
  env: Environment;
  timeoutSeconds: number;
  /** Learns each value, and masks what `op` says. */
  redactor: Redactor;
  signal?: AbortSignal;
}

const MAX_VALUE_MB = 1;
/** @limit A value in 1Password. A larger one fails the run, and `.env` stays as it is. */
const MAX_VALUE_BYTES = MAX_VALUE_MB * 1024 * 1024;

// `op` has no table of exit codes, so its wording is all there is to go by.
const KNOWN_FAILURES: [RegExp, Failure][] = [
  [
    /not (currently )?signed in|no accounts configured|session expired/i,
    {
      problem: 'You are not signed in to 1Password.',
      repair: 'Run `eval $(op signin)`, unlock the desktop app, or set OP_SERVICE_ACCOUNT_TOKEN.',
      affectsAll: true,
    },
  ],
  [
    /prompt dismissed|authorization timeout/i,
    {
      problem: 'The 1Password prompt was not approved.',
      repair: 'Run this again and approve the prompt.',
      affectsAll: true,
    },
  ],
  [
    /too many requests/i,
    {
      problem: "1Password's rate limit is used up.",
      repair: 'Try again later. References that use vault and item IDs cost a third as many requests.',
      affectsAll: true,
    },
  ],
  [
    /isn.t a vault/i,
    {
      problem: 'There is no such vault.',
      repair: 'Correct the reference in the template; `op vault list` shows your vaults.',
    },
  ],
  [
    /isn.t an item/i,
    {
      problem: 'There is no such item.',
      repair: 'Create it, or correct or remove its line in the template; `op item list` shows your items.',
    },
  ],
  [
    /does not have a field|isn.t a field/i,
    {
      problem: 'The item has no such field.',
      repair: 'Add the field, or correct the reference in the template; `op item get ITEM` shows the fields.',
    },
  ],
  [
    /more than one item matches/i,
    {
      problem: 'More than one item has that name.',
      repair: "Put the item's ID in the reference; `op item list` shows it.",
    },
  ],
  [
    /too many '\/'|invalid secret reference/i,
    {
      problem: 'The reference is malformed.',
      repair:
        'Write op://vault/item/[section/]field, with IDs for names that hold other punctuation than - _ . Single quotes leave a $VARIABLE unfilled.',
    },
  ],
];

function explain(
  error: Error & { killed?: boolean },
  stderr: string,
  { signal, timeoutSeconds, redactor }: ReadOptions,
): Failure {
  const code = systemCode(error);
  if (signal?.aborted) return { problem: 'Interrupted.', repair: 'Run this again.', affectsAll: true };
  if (code === 'ENOENT' || code === 'EACCES') {
    return {
      problem: `The 1Password CLI, \`op\`, ${code === 'ENOENT' ? 'is not on PATH' : 'may not be run'}.`,
      repair:
        'Install it (https://developer.1password.com/docs/cli/get-started/), or write the values by hand.',
      affectsAll: true,
    };
  }
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') {
    return {
      problem: `The value is larger than ${MAX_VALUE_MB} MB.`,
      repair: 'Save it to a file with `op read --out-file`.',
    };
  }
  if (error.killed) {
    return {
      problem: `\`op\` gave no answer in ${timeoutSeconds} s; a prompt may be waiting.`,
      repair: 'Approve the prompt in the 1Password app, raise --timeout, or set OP_SERVICE_ACCOUNT_TOKEN.',
      affectsAll: true,
    };
  }
  const known = KNOWN_FAILURES.find(([fragment]) => fragment.test(stderr));
  if (known) return known[1];
  const said = /^\[ERROR\][\d/: ]*(.+)/m.exec(redactor.mask(stderr, { byShape: true }))?.[1];
  return {
    problem: said
      ? `\`op\` failed: ${redactor.mask(said, { maxLength: 300 })}`
      : '`op` failed without an error line.',
    repair: 'Run `op whoami`, then `op read` with this reference, to see why.',
  };
}

/** The exact value behind a reference, or why there is none. */
export function readReference(reference: string, options: ReadOptions): Promise<string | Failure> {
  const { env, timeoutSeconds, redactor, signal } = options;
  return new Promise((resolve) => {
    const child = execFile(
      'op',
      ['read', '--no-newline', reference],
      {
        env,
        signal,
        encoding: 'buffer',
        maxBuffer: MAX_VALUE_BYTES,
        timeout: Math.ceil(timeoutSeconds * 1000),
        killSignal: 'SIGKILL',
      },
      (error, stdout, stderr) => {
        const value = stdout.toString();
        if (stdout.length < 65_536) redactor.add(value);
        if (error) resolve(explain(error, stderr.toString(), options));
        else if (isUtf8(stdout) && !stdout.includes(0)) resolve(value);
        else
          resolve({ problem: 'The value is not text.', repair: 'Store it encoded, for example as base64.' });
      },
    );
    // A question on stdin then fails at once instead of waiting unseen.
    child.stdin?.end();
  });
}
