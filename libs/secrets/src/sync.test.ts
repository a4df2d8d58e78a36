import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Settings } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { standInOp } from '../test/stand-in-op.js';
import { describeFailures, describeSuccess, syncSecrets } from './index.js';

function prepare(templateText, vault, existing?) {
  const folder = temporaryFolder();
  const files = { template: path.join(folder, '.env.tpl'), out: path.join(folder, '.env') };
  fs.writeFileSync(files.template, templateText);
  if (existing !== undefined) fs.writeFileSync(files.out, existing, { mode: 0o644 });
  const op = standInOp(vault);
  return {
    ...files,
    op,
    written: () => fs.readFileSync(files.out, 'utf8'),
    async run(options = {}) {
      const result = await syncSecrets({ ...files, env: op.env, timeoutSeconds: 50, ...options });
      return result.ok ? describeSuccess(result, files) : describeFailures(result, files);
    },
  };
}

test('writes values that a server reads back exactly, privately, and prints none', async () => {
  const value = ' it\'s "pa$word" `x` #1 $& \\n\r\nsecond line\n';
  const job = prepare('A=op://v/i/a\n', { 'op://v/i/a': value }, '# mine\nOTHER=1\n');
  const report = await job.run();
  expect(new Settings({ program: 'x', env: { QUARTERDECK_DOTENV: job.out } }).text('A')).toBe(value);
  expect(job.written()).toMatch(/^# mine\nOTHER=1\nA=/);
  expect(fs.statSync(job.out).mode & 0o777).toBe(0o600);
  expect(report).toMatch(/A +read from 1Password/);
  expect(report).not.toContain('pa$word');
});

test('reads each distinct reference once, as one argument', async () => {
  const reference = 'op://My Vault/a;b $HOME/f';
  const escaped = reference.replace('$', '\\$');
  const job = prepare(`A=${escaped}\nB='${reference}'\nC=x://u:{{ ${escaped} }}@h\n`, {
    [reference]: 's',
  });
  await job.run();
  expect(job.op.calls()).toEqual([['read', '--no-newline', reference]]);
  expect(job.written()).toBe('A=s\nB=s\nC=x://u:s@h\n');
});

test('reads only the variables asked for', async () => {
  const job = prepare('A=op://v/i/a\nB=op://v/i/b\nC=plain\n', { 'op://v/i/a': 'a' }, 'B=old\n');
  await job.run({ only: ['A'] });
  expect(job.op.calls()).toHaveLength(1);
  expect(job.written()).toBe('B=old\nA=a\n');
});

test('copies a plain value unless the file has its own, and points out what stays unset', async () => {
  const job = prepare('A=1\nB=2\nC=\nE=op://v/i/e\n', { 'op://v/i/e': '' }, 'B=mine\nD=op://v/i/d\n');
  const report = await job.run();
  expect(job.written()).toBe('B=mine\nD=op://v/i/d\nA=1\nE=\n');
  expect(report).toMatch(
    /A +copied[^]*B +kept[^]*E +empty in 1Password[^]*Still an op:\/\/ reference in .*: D\./,
  );
});

test('writes nothing when there is nothing to fill in', async () => {
  const job = prepare('# nothing\n', {});
  expect(await job.run()).toContain('nothing was written');
  expect(fs.existsSync(job.out)).toBe(false);
});

test('takes files saved with a BOM, CRLF or as UTF-16', async () => {
  const existing = Buffer.from('\ufeffB=é\r\n', 'utf16le');
  const job = prepare('\ufeffA = op://v/i/a \r\n', { 'op://v/i/a': 'a' }, existing);
  await job.run();
  expect(job.written()).toBe('B=é\nA=a\n');
});

test('lists every failure with its repair and leaves the file alone', async () => {
  const vault = {
    'op://v/i/GOOD': 'good-value',
    'op://v/i/VAULT': { error: '"v" isn\'t a vault in this account.' },
    'op://v/i/FIELD': { error: "item 'v/i' does not have a field 'FIELD'" },
    'op://v/i/TWICE': { error: 'More than one item matches "i".' },
    'op://v/i/SHAPE': { error: "invalid secret reference: too many '/'" },
    'op://v/i/BINARY': { hex: 'ff00' },
    'op://v/i/HUGE': 'x'.repeat(1_100_000),
    'op://v/i/ODD': { stdout: 'half-a-value', error: 'lost half-a-value after good-value' },
    'op://v/i/MUTE': { stderr: 'some-value' },
  };
  const template = [...Object.keys(vault), 'op://v/i/ITEM'].map((ref) => `${path.basename(ref)}=${ref}`);
  const job = prepare(template.join('\n'), vault, 'GOOD=old\r\n');
  const report = await job.run();
  expect(job.written()).toBe('GOOD=old\r\n');
  expect(report).toMatch(/^9 references .* is untouched/);
  for (const [name, problem] of Object.entries({
    VAULT: 'no such vault',
    FIELD: 'no such field',
    TWICE: 'More than one item',
    SHAPE: 'malformed',
    BINARY: 'not text',
    HUGE: 'larger than 1 MB',
    ODD: 'failed: lost',
    MUTE: 'without an error line',
    ITEM: 'no such item',
  })) {
    expect(report).toMatch(new RegExp(`${name} \\(op://v/i/${name}\\)\n.*${problem}.*\n  Repair: \\w`));
  }
  expect(report).not.toContain('-value');
});

test.each([
  ['You are not currently signed in.', 'op signin'],
  ['authorization prompt dismissed, please try again', 'approve the prompt'],
  ['Too many requests', 'Try again later'],
])('asks only once after "%s"', async (error, repair) => {
  const job = prepare('A=op://v/i/a\nB=op://v/i/b\n', { 'op://v/i/a': { error } });
  expect(await job.run()).toMatch(new RegExp(`A \\(.*\nB \\(.*\n.*\n  Repair: .*${repair}`));
  expect(job.op.calls()).toHaveLength(1);
  expect(fs.existsSync(job.out)).toBe(false);
});

test('says how to install a missing op', async () => {
  const job = prepare('A=op://v/i/a\n', {});
  expect(await job.run({ env: { PATH: temporaryFolder() } })).toMatch(/not on PATH.\n {2}Repair: Install/);
});

test('gives up on a prompt that nobody answers, or when interrupted', async () => {
  const job = prepare('A=op://v/i/a\n', { 'op://v/i/a': { hangs: true } }, 'A=old\n');
  expect(await job.run({ timeoutSeconds: 0.2 })).toContain('no answer in 0.2 s');
  expect(await job.run({ signal: AbortSignal.timeout(100) })).toContain('Interrupted');
  expect(job.written()).toBe('A=old\n');
});

test('refuses unusable files before it asks 1Password', async () => {
  const job = prepare('A=op://v/i/a\n', {}, 'B=1\nnot an assignment\n');
  await expect(job.run()).rejects.toThrow('line 2: expected NAME=value');
  fs.writeFileSync(job.out, Buffer.from('B=café\n', 'latin1'));
  await expect(job.run()).rejects.toThrow(`${job.out} is not UTF-8 text`);
  fs.writeFileSync(job.out, Buffer.from('B=1\n', 'utf16le'));
  await expect(job.run()).rejects.toThrow(`${job.out} is not UTF-8 text`);
  await expect(job.run({ out: job.template })).rejects.toThrow('is the template itself');
  await expect(job.run({ out: temporaryFolder() })).rejects.toThrow('is a folder');
  await expect(job.run({ template: temporaryFolder() })).rejects.toThrow('cannot be read (EISDIR)');
  await expect(job.run({ template: `${job.template}.gone` })).rejects.toThrow('does not exist');
  expect(job.op.calls()).toEqual([]);
});

test('creates the folder of the output, or says why it cannot', async () => {
  const job = prepare('A=1\n', {});
  const out = path.join(temporaryFolder(), 'new/.env');
  await job.run({ out });
  expect(fs.readFileSync(out, 'utf8')).toBe('A=1\n');
  await expect(job.run({ out: path.join(out, '.env') })).rejects.toThrow('cannot be written');
});

test('names an op:// that it left as text', async () => {
  const job = prepare(
    'A=Bearer op://v/i/a\nB={{ op://v/i/a }\nC=OP://v/i/a\nD={{ op://v/i/a }}:op://v/i/b\nE=op://v/i/a\nF=shop://x\n',
    { 'op://v/i/a': 'a' },
  );
  expect(await job.run()).toContain('Not read from 1Password: the op:// in A, B, C, D. ');
  expect(job.written()).toContain("A='Bearer op://v/i/a'\n");
});

test('fills in variables before it reads, and says what became of plain values', async () => {
  const job = prepare(
    'STAGE=${STAGE:-dev}\nA=op://v/app_${STAGE}/user\nURL=x://$A@$STAGE\nHOST=$STAGE.test\nP=pa$word\n',
    { 'op://v/app_prod/user': '$STAGE' },
    'HOST=dev.test\n',
  );
  const report = await job.run({ env: { ...job.op.env, STAGE: 'prod' } });
  expect(job.op.calls()).toEqual([['read', '--no-newline', 'op://v/app_prod/user']]);
  expect(job.written()).toBe("HOST=dev.test\nSTAGE=prod\nA='$STAGE'\nURL='x://$STAGE@prod'\nP='pa$word'\n");
  expect(report).toMatch(
    /STAGE +copied.*variables filled in[^]*HOST +kept.*another value[^]*a \$ in P names no/,
  );
  expect(report).not.toContain('$word');
});

test('an unset variable stops it before 1Password is asked', async () => {
  const job = prepare('A=op://v/i/a\nB=op://v/app_${STAGE}/user\n', { 'op://v/i/a': 'a' }, 'A=old\n');
  await expect(job.run()).rejects.toThrow(`${job.template}, line 2: STAGE is not set.`);
  expect([job.op.calls(), job.written()]).toEqual([[], 'A=old\n']);
});

test('refuses a named pipe, also behind a link, without reading it', async () => {
  const job = prepare('A=op://v/i/a\n', { 'op://v/i/a': 'a' });
  // It has no writer, so a read would never return.
  execFileSync('mkfifo', [job.out]);
  fs.symlinkSync(job.out, `${job.out}.link`);
  for (const out of [job.out, `${job.out}.link`])
    await expect(job.run({ out })).rejects.toThrow(`${out} is a named pipe`);
  expect([fs.statSync(job.out).isFIFO(), job.op.calls()]).toEqual([true, []]);
});

test.each([
  ['ENOSPC', 'the disk is full', 'Free some space'],
  ['EROFS', 'read-only', 'Mount it writable'],
])('gives the cause and the repair of %s', async (code, cause, repair) => {
  const job = prepare('A=1\n', {}, 'B=old\n');
  const write = vi.spyOn(fs, 'writeFileSync').mockImplementation(() => {
    throw Object.assign(new Error(code), { code, syscall: 'write' });
  });
  onTestFinished(() => write.mockRestore());
  await expect(job.run()).rejects.toMatchObject({
    message: expect.stringMatching(`^${job.out} .*${cause}`),
    hint: expect.stringContaining(repair),
  });
  expect(job.written()).toBe('B=old\n');
});
