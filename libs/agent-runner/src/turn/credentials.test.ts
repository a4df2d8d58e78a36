import { expect, test } from 'vitest';
import { credentialsOf } from './credentials.js';

const remote = (url, headers = {}) => ({ name: 'wiki', url, headers });
const local = (args, env = {}) => ({ name: 'wiki', command: 'wiki-mcp', args, env });

test.each([
  remote('https://example.com/mcp', { Authorization: 'Bearer s3+cr/et', 'X-Team': 'docs' }),
  remote('https://example.com/mcp?team=docs&apiKey=s3+cr/et#top'),
  remote('https://example.com/mcp?key=s3+cr/et&team=docs'),
  local([], { WIKI_TOKEN: 's3+cr/et', TEAM: 'docs' }),
  local([], { WIKI_URL: 'https://example.com/?access_token=s3+cr/et' }),
  local(['--team', 'docs', '--api-key', 's3+cr/et']),
  local(['--team=docs', '--access-token=s3+cr/et']),
  local(['run', '-e', 'WIKI_TOKEN=s3+cr/et', 'image']),
  local(['run', '--env=WIKI_TOKEN=s3+cr/et', 'image']),
  local(['--header', 'Authorization: Bearer s3+cr/et']),
  local(['https://example.com/mcp?token=s3+cr/et']),
])('finds the credential, and nothing else, in %j', (server) => {
  expect(credentialsOf([server])).toEqual(['s3+cr/et']);
});

test('a flag that takes no value, or names a file, gives no credential', () => {
  expect(credentialsOf([local(['--no-token', '--token-file', '/etc/wiki', '--ask-password'])])).toEqual([]);
});
