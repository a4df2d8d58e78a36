import fs from 'node:fs';
import path from 'node:path';
import { connect, connectTo, type Session } from '@quarterdeck/contract-suite';
import { startScriptedModel } from '@quarterdeck/testing';
import type { Build, Cleanup } from '../build.js';
import { Api } from '../http.js';
import type { Installation } from './installation.js';

/** Gives the `data` of a call that must succeed, unless `mayFail` is set. */
export type Call = <Data = object>(tool: string, args?: object, mayFail?: boolean) => Promise<Data>;

type Script = Parameters<typeof startScriptedModel>[0];

export interface Assistant {
  api: Api;
  model: Awaited<ReturnType<typeof startScriptedModel>>;
  stop: () => Promise<unknown>;
}

const callOf =
  (session: Session): Call =>
  async <Data>(tool: string, args: object = {}, mayFail = false) => {
    const { success, message, data } = await session.call(tool, { ...args });
    if (!success && !mayFail) throw new Error(`${tool} failed: ${message}`);
    return data as Data;
  };

/** A message that is a JSON list names the tool calls to make. `fail` is refused, and any other is echoed. */
const obey: Script = ({ last }) => {
  const text = last.content ?? '';
  if (last.role === 'tool') return 'That is done.';
  if (text === 'fail') return { status: 400, message: 'The scripted model refused.' };
  return text.startsWith('[')
    ? { after: 'One moment.', calls: JSON.parse(text) as [string, object][] }
    : `You said: ${text}`;
};

/** Starts a build's programs on an installation. All sign in with the token in its home folder. */
export class Programs {
  constructor(
    readonly build: Build,
    readonly installation: Installation,
    readonly cleanup: Cleanup,
  ) {}

  private get env(): Record<string, string> {
    return { ...this.installation.env(this.build), MCP_AUTH_TOKEN: '' };
  }

  async todo(): Promise<{ call: Call; url: string }> {
    const { url } = await this.build.listen('todo-mcp', ['--http'], this.env, this.cleanup);
    const session = await connectTo(url, { headers: { authorization: `Bearer ${this.installation.token}` } });
    this.cleanup(session.close);
    return { call: callOf(session), url };
  }

  async assistant(todoUrl: string): Promise<Assistant> {
    const model = await startScriptedModel(obey);
    this.cleanup(model.close);
    const env = { ...this.env, ...model.env, ASSISTANT_MCP_SERVERS: `todo-mcp=${todoUrl}` };
    const { origin, bin } = await this.build.listen('quarterdeck-assistant', [], env, this.cleanup);
    return { api: new Api(origin, this.installation.token), model, stop: () => bin.stop() };
  }

  async coordinator(): Promise<{ api: Api; kill: () => Promise<unknown> }> {
    const { origin, bin } = await this.build.listen(
      'orchestrator-mcp',
      ['coordinator'],
      this.env,
      this.cleanup,
    );
    return { api: new Api(origin, this.installation.token), kill: () => bin.stop('SIGKILL') };
  }

  /** orchestrator-mcp as most people run it: over stdio, with the local coordinator that its first call starts. */
  async orchestrator(): Promise<{ call: Call; api: Api }> {
    const { build, env, installation } = this;
    const session = await connect(build.script('orchestrator-mcp'), { env });
    this.cleanup(() => build.run('orchestrator-mcp', ['local', 'stop', '--force'], env));
    this.cleanup(session.close);
    const call = callOf(session);
    await call('list_agent_blueprints');
    const note = fs.readFileSync(path.join(installation.home, 'coordinator.json'), 'utf8');
    return { call, api: new Api((JSON.parse(note) as { url: string }).url, installation.token) };
  }
}
