import fs from 'node:fs';
import path from 'node:path';
import { Redactor } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import { afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { objectionTo, type Policy } from '../policy.js';

const RULES = ['git add *', 'git commit *', 'git diff *', 'git status', 'npm test *', 'tail *', 'echo *'];
let folder: string;

beforeAll(() => {
  folder = path.join(temporaryFolder(), 'project');
  for (const name of ['sub/deep', '.git', 'bin']) fs.mkdirSync(path.join(folder, name), { recursive: true });
  for (const [name, target] of Object.entries({
    out: '..',
    in: 'sub/deep',
    'sub/config': '../.git/config',
  })) {
    fs.symlinkSync(target, path.join(folder, name));
  }
  fs.writeFileSync(path.join(folder, 'bin/bash'), '', { mode: 0o755 });
});
beforeEach(() => void vi.stubEnv('CDPATH', ''));
afterEach(() => void vi.unstubAllEnvs());

function judge(command: string, changes: Partial<Policy> = {}, cwd = '.'): Promise<string | undefined> {
  const policy = {
    read: true,
    edit: true,
    mcp: true,
    commands: RULES,
    servers: [],
    redactor: new Redactor(),
  };
  return objectionTo({ kind: 'command', command, folders: [cwd] }, { ...policy, folder, ...changes });
}

const MESSAGE =
  'fix(ui): don\'t run `id` or $(id)!\n\n1) "Größe" #12 \\ $HOME 🌊\n\nCo-Authored-By: A <a@example.com>';

describe('ordinary rules', () => {
  test.each([
    'git commit -m "Add it\n\nCo-Authored-By: A <a@example.com>"',
    `git commit -m "Don't stop! #12 \\"größe\\" C:\\\\x \\d 世界 🌊 \\$5, 5$ \\\`x\\\`"`,
    "git commit -m 'It'\\''s $(id) `id` \\ done!\r\n'",
    "git commit -m $'one\\ntwo\\'s'",
    `git commit -F - <<'EOF'\n${MESSAGE}\nEOF`,
    'git commit -F - <<-EOF\n\tplain "text"\n\tEOF\n',
    `git commit -m "$(cat <<'EOF'\n${MESSAGE}\nEOF\n)"`,
    `git add -A && git commit -m "$(cat <<'EOF'\n${MESSAGE}\nEOF\n   )" && git status`,
    `cat <<'EOF' | git commit -F -\n${MESSAGE}\nEOF`,
    "git commit -F - <<'EOF' && git status\nx\nEOF\ngit status",
    'git commit -F - <<EOF\n$(git status)\nEOF',
    'git commit -F - <<< "one\ntwo"',
    'git commit \\\n  -m one \\\n  -m "two \\\n three"',
    'npm test 2>&1 | tail -20',
    'npm test |& tail -n +2',
    'git add -A && git commit -m x',
    '# First the tests; then more\nnpm test # all of them\ngit status;',
    'npm test || (git status; { git diff; } > changes.diff)',
    'if npm test; then git add -A; elif ! git status; then echo a; else echo b; fi',
    'npm test; echo "exit: $?"',
    'npm test >/dev/null 2>&1 </dev/null',
    'npm test &> log; echo failed >&2; echo x >/dev/stderr',
    "npm test >> 'my log' 2>| sub/errors < .git/HEAD",
    'npm test $(git diff --name-only) `git status` <(git diff)',
    'git add src/*.ts test/**/?.[jt]s src/{a,b}.ts app/\\[id\\].ts ~/x',
    'git diff HEAD~1 HEAD^ @{u} stash@{0}..HEAD@{1} -G x$ -G "a$|b$"',
    'cd sub && npm test',
    'cd sub; npm test > log',
    'cd -- sub/deep && npm test > ../../log && cd .. && npm test',
    '(cd sub && npm test) && npm test > config',
    "/bin/bash -lc 'cd sub && npm test 2>&1 | tail -20'",
    `/bin/zsh -lc "git commit -m 'a b'"`,
    `bash --noprofile -l -c "sh -c 'npm test'"`,
  ])('allow %j', async (command) => {
    expect(await judge(command)).toBeUndefined();
  });

  test.each([
    ...[';', '&&', '||', '|', '\n'].map((operator) => [
      `npm test ${operator} rm x`,
      '`rm x` is not in permissions',
    ]),
    ...['$(rm x)', '"a `rm x`"', '<(rm x)', '<<< $(rm x)', '<<E\n$(rm x)\nE', '# \\\nrm x'].map((rest) => [
      `npm test ${rest}`,
      '`rm x` is not in permissions.commands',
    ]),
    ['(npm test; { rm x; })', '`rm x` is not in'],
    ['if npm test; then echo; else rm x; fi', '`rm x` is not in'],
    [`git commit -m "$(cat <<'EOF'\nx\nEOF\n)$(rm x)"`, '`rm x` is not in'],
    ['git commit -m "$(cat <<EOF\n$(rm x)\nEOF\n)"', '`rm x` is not in'],
    [`git commit -m "$(cat key - <<'EOF'\nx\nEOF\n)"`, "`cat key - <<'EOF'` is not in"],
    [`git commit -m "$(cat <<'EOF'\nx\nEOF\nrm x\n)"`, 'may hold only one command'],
    ["cat > a <<'EOF'\nx\nEOF", 'not in permissions.commands'],
    ['npm test\\\n -x', 'put a space before the backslash'],
    ['npm test | head', '`head` is not in'],
    ['git status -s | tail', '`git status -s` is not in'],
    ['time npm test | tail', '`time npm test` is not in'],
    ['> a', 'not in permissions.commands'],
    ['CI=1 npm test', 'a rule must name the variables'],
    ['PATH=bin; npm test', '`PATH=bin` is not in'],
    ['npm t*', 'not in'],
    ['npm {test,publish}', 'not in'],
    ['npm $(echo test)', 'not in'],
    ['echo "$KEY"', '`$KEY` is a variable, which only the rule * allows'],
    ['git commit -F - <<E\n${KEY}\nE', '`${KEY}` is a variable'],
    ['npm test &', 'a background job'],
    ['for PATH in bin; do npm test; done', 'a loop'],
    ['cd .. && npm test', '`cd ..` is not in permissions.commands, nor a plain cd'],
    ...['', '-', '~', 'out', 'sub deep', '.git', '$(echo sub)', 'in && cd ../..', 'sub; cd ..'].map(
      (rest) => [`cd ${rest}`, 'nor a plain cd'],
    ),
    ['CDPATH=/ cd etc', 'nor a plain cd'],
    ["bash -c 'npm test; rm x'", '`rm x` is not in'],
    ...['./bash', 'bin/bash', '/tmp/bash', 'BASH_ENV=x bash', 'bash --rcfile x', 'bash -i'].map((shell) => [
      `${shell} -c 'npm test'`,
      'not in permissions.commands',
    ]),
    [`bash -c 'npm test' x`, 'not in permissions.commands'],
    ["sh -c 'npm test &>/dev/null rm x'", 'need bash'],
  ])('deny %j: %s', async (command, objection) => {
    expect(await judge(command)).toContain(objection);
  });
});

describe.each([[RULES], [['*']]])('under %j', (commands) => {
  test.each([
    ['echo > ../x', '`> ../x` is an edit: outside the project folder'],
    ['echo < /etc/hosts', '`< /etc/hosts` is a read: outside the project folder'],
    ['{ echo; } 2>> out/x', 'outside the project folder'],
    ['echo 1<> .git/config', '.git can make programs run'],
    ['cd sub && echo > config', '.git can make programs run'],
    ['echo | cd sub; echo > config', '.git can make programs run'],
    ['cd sub; echo > ../x', 'outside the project folder (it depends on whether a cd succeeds'],
    ['cd sub || echo > ../x', 'outside the project folder'],
    ['! cd sub && echo > ../x', 'outside the project folder'],
    ['(cd sub) && echo > ../x', 'outside the project folder'],
    ['cd sub > ../x', 'outside the project folder'],
    ["bash -c 'echo > ../x'", 'outside the project folder'],
    ...['.opencode/a.js', 'opencode.json', 'sub/opencode.jsonc', '.quarterdeck.json'].map((file) => [
      `echo > ${file}`,
      'can make programs run',
    ]),
    ['echo > /dev/tcp/127.0.0.1/1', 'a network connection'],
    ...['~/x', '.gi*/config', '$(echo x)', '=ls', '! ../x', '""', '>(tail)'].map((target) => [
      `echo > ${target}`,
      'name the file in full',
    ]),
    ...[
      ...[
        '',
        '# nothing',
        '!',
        "echo 'open",
        'echo "open',
        'echo $(echo',
        'echo &&',
        'echo )',
        'echo ( x',
        'echo \0',
      ],
      ...[
        'echo() { echo; }',
        '[[ -v x ]]',
        '((x))',
        'case x in x) echo;; esac',
        'coproc echo',
        'a=(b)',
        'a[0]=b',
      ],
      ...[
        'echo $((x))',
        'echo $[x]',
        'echo ${x@P}',
        'echo ${ echo; }',
        'echo $"x"',
        'echo `echo \\`echo\\``',
      ],
      ...[
        'echo {$,}KEY',
        'echo {Z..a}',
        'echo "$\\\n(echo)"',
        'echo >&x',
        'echo 1<a',
        'echo {x}>a',
        'echo 10>a',
      ],
      ...[
        'echo <<E',
        'echo <<E\nx',
        'echo <<$x\n$x',
        'echo <<E\nE\\\n\nE',
        'echo <<E "\n"\nE',
        'echo "$(cat <<E\nE)"',
      ],
      // These mean more to zsh than to bash.
      ...['echo *(e:x:)', 'echo =(x)', 'echo $=KEY', 'echo "$~KEY"', 'echo $?[x]', '{ echo } always { x; }'],
    ].map((command) => [command, 'not readable']),
  ])('%j is denied: %s', async (command, objection) => {
    expect(await judge(command, { commands })).toContain(objection);
  });

  test('a redirection follows the file rules and the folder of the request', async () => {
    expect(await judge('echo > a', { commands, edit: false })).toContain('permissions.edit is false');
    expect(await judge('echo < a', { commands, read: false })).toContain('permissions.read is false');
    expect(await judge('cd sub && echo >/dev/null', { commands, read: false, edit: false })).toBeUndefined();
    expect(await judge(`echo > ../a 2> ${folder}/b`, { commands }, 'sub')).toBeUndefined();
    expect(await judge('echo | tail', { commands }, '..')).toContain('outside the project folder');
    // For the agent's shell, this is another folder than for us.
    expect(await judge('echo > /proc/self/cwd/a', { commands, folder: process.cwd() })).toContain('outside');
  });

  test.each([
    ['characters long', `echo ${'a'.repeat(5_000_000)}`],
    ['too many parts', 'echo;'.repeat(20_000)],
    ['too often', Array.from({ length: 30 }, (_, at) => `cd ${at}`).join(';')],
    ['too deeply', `${'echo $('.repeat(50)}echo${')'.repeat(50)}`],
    ['too deeply', [1, 2, 3, 4, 5].reduce((script) => `bash -c ${JSON.stringify(script)}`, 'echo')],
    ...['$(', '"$(', '( ', '{ ', '${x:-', '$((', '<(', '{a,', '`', '<<E '].map((open) => [
      'not readable',
      `echo;${open.repeat(20_001)}`,
    ]),
  ])('a huge command is refused: %s (%#)', async (objection, command) => {
    expect(await judge(command, { commands })).toContain(objection);
  });
});

test.each<[string[], string, string?]>([
  [['*'], 'CI=1 make -j"$JOBS" ${TARGET:-all} | ~/bin/report & wait'],
  [['*'], 'export A=$(pwd); for d in */; do (cd "$d" && make); done; while [ -f a ]; do sleep 1; done'],
  [['*'], 'cd /tmp && ls'],
  [['*'], 'cd /tmp && ls > a', 'may be outside the project folder'],
  [['*'], 'pushd .. && ls > a', 'may be outside the project folder'],
  [['*'], 'builtin cd .. && cd sub && ls > a', 'may be outside the project folder'],
  [['*'], 'while ls > a; do cd sub; done', 'put a cd in a loop in parentheses'],
  [['*'], '$PROGRAM x', 'name the program in full'],
  [['cd *', 'ls'], 'cd /tmp'],
  [['cd *', 'ls'], 'cd /tmp && ls', '`ls` is run outside the project folder'],
  [['CI=1 npm test *'], 'CI="1" npm test 2>&1'],
  [['CI=1 npm test *'], 'CI=1 PATH=bin npm test 2>&1', 'not in'],
  [['CI=1 npm test *'], '"CI=1" npm test 2>&1', 'not in'],
  [['time make *'], 'time make all 2>&1'],
  [['make', 'rm dist/*.js'], 'make && rm dist/*.js'],
  [["rm 'dist/*.js'"], 'rm dist/*.js', 'not in'],
  [['bash *'], "bash -c 'anything > /anywhere'"],
  [['f() { make > /tmp/$X; }; f'], 'f() { make > /tmp/$X; }; f\n'],
  [['make && make check'], "bash -lc 'make && make check'"],
  [['make && make check', 'make && make *', 'make < a', 'make # *', "make '"], 'make', 'not in'],
  [['', ' '], 'make 2>&1', 'not in'],
])('the rules %j and %j: %s', async (commands, command, objection) => {
  expect(await judge(command, { commands })).toEqual(objection && expect.stringContaining(objection));
});

test.each(['bin', 'PROJECT/bin'])(
  'a shell that the project puts on PATH as %s is no wrapper',
  async (entry) => {
    vi.stubEnv('PATH', `${entry.replace('PROJECT', folder)}:/usr/bin:/bin`);
    expect(await judge("bash -c 'npm test'")).toContain('not in permissions.commands');
    expect(await judge("/bin/bash -c 'npm test'")).toBeUndefined();
  },
);

test('with CDPATH, only a cd that shells do not look up there is plain', async () => {
  vi.stubEnv('CDPATH', '/elsewhere');
  expect(await judge('cd sub && npm test')).toContain('nor a plain cd');
  expect(await judge('cd ./sub && npm test')).toBeUndefined();
});

test('the part that an objection names is masked, also where it cuts through a secret', async () => {
  const redactor = new Redactor();
  redactor.add('horse;battery-staple');
  expect(await judge('echo horse;battery-staple', { redactor })).toBe(
    'run `echo [redacted]`: a part is not in permissions.commands',
  );
  expect(await judge('echo; deploy --token hunter2')).toContain('`deploy --token [redacted]` is not in');
});
