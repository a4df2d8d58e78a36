import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseAddress } from './address.js';
import { endpointFromConfig, findConfig, systemConfigPaths } from './discovery.js';

const folder = temporaryFolder();
const file = path.join(folder, 'supervisord.conf');
function read(content, env = {}) {
  fs.writeFileSync(file, content);
  return endpointFromConfig(file, env);
}

it('finds the daemon however the file is saved', () => {
  const pick = fc.constantFrom;
  fc.assert(
    fc.property(
      fc.tuple(
        pick('\n', '\r\n', '\r'),
        pick('=', ' = ', ': '),
        pick('', '  ', '\t'),
        pick('', ' ', ' ; why', '\t# why'),
      ),
      pick(
        (text) => text,
        (text) => `\ufeff${text}`,
        (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
      ),
      ([eol, is, indent, tail], encode) => {
        const lines = [
          '; top',
          '[supervisorctl]',
          `ServerURL${is}unix://%(here)s/s.sock`,
          '',
          `username${is}%(ENV_WHO)s`,
          `password${is}a;b#%%`,
        ];
        const endpoint = read(encode(lines.map((line) => indent + line + tail).join(eol)), { WHO: 'ops' });
        expect(endpoint).toMatchObject({
          socketPath: `${folder}/s.sock`,
          username: 'ops',
          password: 'a;b#%',
        });
      },
    ),
    { seed: 3 },
  );
});

it('falls back on the listener, and never sends a hash', () => {
  expect(read('[inet_http_server]\nport=*:7000\nusername=u\npassword={SHA}ab')).toMatchObject({
    address: 'http://127.0.0.1:7000/RPC2',
    username: 'u',
    password: undefined,
  });
  expect(read('[unix_http_server]\nfile=run/s.sock').socketPath).toBe(`${folder}/run/s.sock`);
  expect(read('[program:a]\ncommand=a\n  continued')).toBeUndefined();
});

it.each([
  ['[supervisorctl]\nhunter2', /line 2: expected \[section\] or key=value\.$/],
  ['a=b', /line 1/],
  ['[supervisorctl]\n\nserverurl=%(ENV_NOPE)s', /line 3: %\(ENV_NOPE\)s has no value/],
  ['[supervisorctl]\nserverurl=ftp://x', /line 2: expected an address/],
])('names the line that is wrong in %j', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

it('says why a file cannot be read', () => {
  expect(() => endpointFromConfig(`${file}.none`, {})).toThrow(/does not exist/);
  expect(() => endpointFromConfig(folder, {})).toThrow(/EISDIR/);
});

it('looks beside the program first, and never in the working directory', () => {
  fs.mkdirSync(`${folder}/bin`);
  fs.writeFileSync(`${folder}/bin/supervisord`, '', { mode: 0o755 });
  read('');
  const candidates = systemConfigPaths({ PATH: `${path.relative('.', `${folder}/bin`)}:${folder}/bin` });
  expect(findConfig(candidates)).toBe(file);
});

it('takes credentials out of an address', () => {
  expect(parseAddress('https://u:p%40%@example.test/sv/RPC2/')).toEqual({
    address: 'https://example.test/sv/RPC2',
    baseUrl: 'https://example.test/sv',
    username: 'u',
    password: 'p%40%',
  });
});

it('finds a listener in an included file, past a broken one', () => {
  fs.mkdirSync(path.join(folder, 'conf.d'));
  fs.writeFileSync(path.join(folder, 'conf.d/a.conf'), 'not ini');
  fs.writeFileSync(
    path.join(folder, 'conf.d/b.conf'),
    '[unix_http_server]\nfile=%(here)s/s.sock\nusername=ops',
  );
  expect(read('[include]\nfiles = missing/*.conf conf.d/*.conf')).toMatchObject({
    socketPath: path.join(folder, 'conf.d/s.sock'),
    username: 'ops',
  });
});

it('reads a Windows-1252 file unless a value that it needs is affected', () => {
  const saved = (text) => Buffer.from(text, 'latin1');
  const login = (password) =>
    `; für Zoë\r\n[inet_http_server]\r\nport=9\r\nusername=ops\r\npassword=${password}`;
  expect(read(saved(`[program:a]\ncommand=echo é\n${login('plain')}`)).password).toBe('plain');
  expect(() => read(saved(login('pässword')))).toThrow(`${file}, line 5: the value is not UTF-8`);
  expect(() => read(saved('[include]\nfiles=zoë/*.conf'))).toThrow(`${file}, line 2: the value is not UTF-8`);

  const included = path.join(folder, 'listener.ini');
  fs.writeFileSync(included, saved(login('plain')));
  expect(read('[include]\nfiles=listener.ini').password).toBe('plain');
  fs.writeFileSync(included, saved(login('pässword')));
  expect(() => read('[include]\nfiles=listener.ini')).toThrow(`${included}, line 5`);
});
