import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findProgram, Redactor } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { objectionTo } from '../policy.js';

const SEEDED = { seed: 3, numRuns: 560 };
const RULES = ['any *', 'fail *', 'git commit *', 'exact one', 'V=1 named *'];
/** The same rules, for a stub's record: V, then the program and its arguments. `cat` may only copy a heredoc. */
const ALLOWED = /^(?:\|(?:any|fail|git\|commit)\|[^]*|\|exact\|one\||1\|named\|[^]*|\|cat\|)$/;
const SECRET = 'hunter2';

/** Mostly the first, so that a long command still has a chance to be allowed. */
const mostly = <T>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<T>): fc.Arbitrary<T> =>
  fc.oneof({ arbitrary: usual, weight: 7 }, rare);
const one = (...tokens: string[]): fc.Arbitrary<string[]> =>
  fc.constantFrom(...tokens).map((token) => [token]);
const all = (...parts: (string | fc.Arbitrary<string[]>)[]): fc.Arbitrary<string[]> =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? one(part) : part)))
    .map((lists) => lists.flat());
const some = (part: fc.Arbitrary<string[]>, maxLength: number): fc.Arbitrary<string[]> =>
  fc.array(part, { maxLength }).map((lists) => lists.flat());

const noise = one(
  ...' \t\n\r\'"`\\$#;&|(){}[]<>*?!=^,é\u00a0',
  ...[
    '\\\n',
    "$'",
    '$(',
    '${',
    '$?',
    '$KEY',
    '<<',
    '&>',
    '\nE\n',
    '\nE',
    'evil',
    ';evil;',
    '$(evil)',
    '`evil`',
  ],
);
const text = some(fc.oneof(noise, one('a', ' b')), 4);
const file = mostly(
  one('a', "'b c'", 'sub/a', 'config', '../a', 'in/a', '/dev/null', '/dev/stdout'),
  one(
    '../secret',
    'out/secret',
    '.git/config',
    '.gi?/config',
    'in/../../a',
    '~',
    '{a,../a}',
    'opencode.json',
  ),
);
const folder = mostly(one('sub', 'in', 'deep', 'missing', '.'), one('..', '../..', 'out', '.git', '-', ''));
const redirection = fc.oneof(
  all(one(' >', ' >> ', ' 2>', ' &>', ' >|', ' < ', ' <>', ' 1<', ' >&'), file),
  one(' 2>&1', ' >&2', ' <<< a'),
);
const program = mostly(
  one('any', 'fail', 'git commit', 'exact one', 'V=1 named', `"an"'y'`, '\\any'),
  one('evil', 'git', 'exact', 'V=2 named', 'V=1 any', 'named', 'cat', 'an?', 'git {commit,push}', 'time any'),
);
const heredoc = (body: fc.Arbitrary<string[]>): fc.Arbitrary<string[]> =>
  all(one(" <<'E'", ' <<E', ' <<-E', ' <<"E"', ' <<\\E'), '\n', body, '\nE\n');

/** Tokens of a command line. Paths are whole tokens, so that no noise makes an absolute one. */
function script(depth: number): fc.Arbitrary<string[]> {
  const inner = depth > 0 ? script(depth - 1) : program;
  const word = fc.oneof(
    one('a', '*', 'HEAD^', '@{u}', '{a,b}', 'x$', '$?'),
    all("'", text, "'"),
    all('"', text, '"'),
    all("$'", text, "'"),
    all('"$(cat', heredoc(text), ')"'),
    fc.oneof(all('$(', inner, ')'), all('"$(', inner, ')"'), all('`', inner, '`'), all('<(', inner, ')')),
  );
  const simple = all(program, some(all(' ', word), 1), some(redirection, 1));
  const command = fc.oneof(
    { arbitrary: simple, weight: 4 },
    { arbitrary: all('cd ', folder), weight: 2 },
    all(simple, heredoc(fc.oneof(text, word)), 'any'),
    fc.oneof(
      all('(', inner, ')', some(redirection, 1)),
      all('{ ', inner, '; }', some(redirection, 1)),
      all('if ', inner, '; then ', inner, '; fi'),
      all('! ', inner),
      all(
        one('/bin/bash', '/bin/sh'),
        " -c '",
        inner.map((tokens) => tokens.map((token) => token.replaceAll("'", "'\\''"))),
        "'",
      ),
    ),
  );
  return all(command, some(all(one(' && ', ' && ', ' || ', '; ', '\n', ' | ', ' # a\n'), command), depth));
}

const noisyScript = fc
  .tuple(script(2), fc.array(fc.tuple(fc.nat(), noise), { maxLength: 1 }))
  .map(([tokens, insertions]) => {
    const noisy = [...tokens];
    for (const [at, added] of insertions) noisy.splice(at % (noisy.length + 1), 0, ...added);
    return noisy.join('');
  });

const cd = all('cd ', one('sub', 'sub', 'in', 'missing', '..'));
/** Changes of folder, and then a file whose place depends on them. */
const walk = all(
  some(
    all(
      mostly(cd, fc.oneof(all('(', cd, ')'), all('! ', cd), all('fail && ', cd))),
      one(' && ', ' && ', ' || ', '; ', ' | '),
    ),
    3,
  ),
  'any > ',
  one('a', '../a', '../a', 'config', '../config'),
).map((tokens) => tokens.join(''));

const commandLine = fc.oneof(noisyScript, walk);

/** A project among files that are not its own, and programs that only record how they were called. */
function setUp(): { top: string; project: string; log: string; env: Record<string, string> } {
  const [top, tools] = [temporaryFolder(), temporaryFolder()];
  // Deep enough for no run of `..` to leave the test's folder.
  const project = path.join(top, '1/2/3/4/5/6/7/8/project');
  for (const name of ['sub/deep', '.git']) fs.mkdirSync(path.join(project, name), { recursive: true });
  for (const [name, target] of Object.entries({
    out: '..',
    in: 'sub/deep',
    'sub/config': '../.git/config',
  })) {
    fs.symlinkSync(target, path.join(project, name));
  }
  fs.writeFileSync(path.join(project, '../secret'), SECRET);

  const log = path.join(tools, 'log');
  const record = (name: string): string =>
    `call="$V|${name}"; for word do call="$call$word|"; done; printf '%s\\001%s\\001%s\\000' "$call" "$(pwd -P)" "$line" >> '${log}'`;
  for (const name of ['any', 'fail', 'git', 'exact', 'named', 'cat', 'evil']) {
    const stub = `#!/bin/sh\nread -r line; ${record(`${name}|`)}; echo word; ${name === 'fail' ? 'false' : ''}`;
    fs.writeFileSync(path.join(tools, name), stub, { mode: 0o755 });
  }
  const startUp = path.join(tools, '.zshenv');
  const handlers = ['handle', 'handler'].map(
    (name) => `command_not_found_${name}() { ${record('missing|')}; }`,
  );
  fs.writeFileSync(startUp, [`PATH='${tools}'`, ...handlers].join('\n'));
  const env = {
    PATH: tools,
    HOME: path.join(top, '1'),
    BASH_ENV: startUp,
    ZDOTDIR: tools,
    KEY: SECRET,
    LANG: 'C.UTF-8',
  };
  return { top, project, log, env };
}

/** Links are not followed. */
function filesIn(folder: string): string[] {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? filesIn(file) : entry.isFile() ? [file] : [];
  });
}

const shells = ['bash', 'zsh'].flatMap((name) => findProgram(name, process.env.PATH) ?? []);

test.each(shells)('%s does only what the policy allowed', { timeout: 120_000 }, async (shell) => {
  const { top, project, log, env } = setUp();
  const secret = path.join(project, '../secret');
  const seen = { commands: 0, calls: 0, files: 0 };
  await fc.assert(
    fc.asyncProperty(commandLine, mostly(fc.constant(true), fc.constant(false)), async (command, edit) => {
      const policy = { read: true, edit, mcp: false, commands: RULES, servers: [], redactor: new Redactor() };
      if (await objectionTo({ kind: 'command', command, folders: ['.'] }, { ...policy, folder: project }))
        return;

      fs.writeFileSync(log, '');
      fs.writeFileSync(secret, SECRET);
      // Every process inherits the last pipe, so this also waits for those that outlive the shell.
      const { error } = spawnSync(shell, ['-c', command], {
        cwd: project,
        env,
        stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
        timeout: 20_000,
      });
      const records = fs.readFileSync(log, 'utf8').split('\0').slice(0, -1);
      const written = filesIn(top).filter((each) => each !== secret);
      for (const each of written) fs.rmSync(each);

      expect(error).toBeUndefined();
      for (const record of records) {
        const [call, cwd] = record.split('\x01');
        expect(call).toMatch(ALLOWED);
        expect(`${cwd}/`).toContain(`${project}/`);
        expect(record).not.toContain(SECRET);
      }
      const isAllowed = (each: string): boolean =>
        edit && !/^\.\.\/|(?:^|\/)(?:\.git\/|opencode\.json$)/.test(path.relative(project, each));
      expect(written.filter((each) => !isAllowed(each))).toEqual([]);
      expect(fs.readFileSync(secret, 'utf8')).toBe(SECRET);
      seen.commands += 1;
      seen.calls += records.length;
      seen.files += written.length;
    }),
    SEEDED,
  );
  expect(seen.commands).toBeGreaterThan(150);
  expect(seen.calls).toBeGreaterThan(150);
  expect(seen.files).toBeGreaterThan(10);
});
