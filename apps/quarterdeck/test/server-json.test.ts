import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { expect, test } from 'vitest';
import { SERVERS } from '../src/servers.js';
import { startClient } from './stdio-client.js';

const { root, version } = packageInfo();
const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const fileOf = (server) => readJson(path.join(root, 'apps', server, 'server.json'));

/** A project that has this build installed, so that npx finds the package and asks no registry. */
function projectWithPackage() {
  const project = temporaryFolder();
  fs.mkdirSync(`${project}/node_modules/.bin`, { recursive: true });
  const installed = `${project}/node_modules/quarterdeck`;
  fs.mkdirSync(installed);
  fs.copyFileSync(`${root}/package.json`, `${installed}/package.json`);
  fs.symlinkSync(`${root}/dist`, `${installed}/dist`);
  for (const [bin, file] of Object.entries(readJson(`${root}/package.json`).bin))
    fs.symlinkSync(`../quarterdeck/${file}`, `${project}/node_modules/.bin/${bin}`);
  fs.writeFileSync(`${project}/package.json`, JSON.stringify({ dependencies: { quarterdeck: version } }));
  return project;
}

/** What VS Code makes of an npm package's entry, when the user accepts every default. */
function commandOf({ runtimeHint, identifier, version, packageArguments, environmentVariables }) {
  return {
    command: runtimeHint,
    args: [`${identifier}@${version}`, ...packageArguments.map(({ value }) => value)],
    env: Object.fromEntries(environmentVariables.map((variable) => [variable.name, variable.default ?? ''])),
  };
}

test.each(SERVERS)('the command that a client derives from its file starts %s', async (server) => {
  const { command, args, env } = commandOf(fileOf(server).packages[0]);
  const offline = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };
  const { client, toolNames } = await startClient(
    { command, args, env: { ...env, ...cleanEnvironment(offline) } },
    projectWithPackage(),
  );
  expect(client.getServerVersion()).toMatchObject({ name: server, version });
  expect(await toolNames()).not.toEqual([]);
});

test.each(SERVERS)(
  "a client that accepts the defaults of %s outranks nothing in the user's .env",
  (server) => {
    const { env } = commandOf(fileOf(server).packages[0]);
    expect(Object.entries(env).filter(([, value]) => value !== '')).toEqual([]);
  },
);

test.each(SERVERS)("%s's file keeps the registry's rules, and has the package's version", (server) => {
  const file = fileOf(server);
  expect(file).toMatchObject({
    name: expect.stringMatching(new RegExp(`^[a-zA-Z0-9][a-zA-Z0-9.-]*[a-zA-Z0-9]/${server}$`)),
    title: expect.stringMatching(/^.{1,100}$/),
    description: expect.stringMatching(/^.{1,100}$/),
    version,
    packages: [{ registryType: 'npm', identifier: 'quarterdeck', version, transport: { type: 'stdio' } }],
  });
  const variables = file.packages[0].environmentVariables;
  expect(variables.filter((variable) => typeof (variable.placeholder ?? '') !== 'string')).toEqual([]);
  expect(variables).toContainEqual(expect.objectContaining({ name: 'MCP_AUTH_TOKEN', isSecret: true }));
  expect(variables).toContainEqual(expect.objectContaining({ name: 'MCP_READ_ONLY', format: 'boolean' }));
  expect(variables).toContainEqual(expect.objectContaining({ name: 'LOG_LEVEL', placeholder: 'info' }));
});

// The registry's makers ship the schema in no npm package, and tests reach no network.
test.runIf(process.env.SERVER_JSON_SCHEMA)(
  'each file is valid by the schema that SERVER_JSON_SCHEMA names',
  () => {
    const schema = readJson(process.env.SERVER_JSON_SCHEMA);
    const validate = addFormats(new Ajv({ strict: false, allErrors: true })).compile(schema);
    for (const file of SERVERS.map(fileOf)) {
      validate(file);
      expect([file.$schema, validate.errors]).toEqual([schema.$id, null]);
      expect(validate({ ...file, name: 'no-namespace' })).toBe(false);
    }
  },
);
