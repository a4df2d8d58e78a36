import { CoderClient } from '@quarterdeck/coder-client';
import { networkFrom, type ServiceContext } from '@quarterdeck/mcp-core';
import { findLogin } from './login.js';
import { AgentRepository } from './repositories/agent-repository.js';
import { ChatSource } from './repositories/chat-source.js';
import { ProjectRepository } from './repositories/project-repository.js';
import { TaskSource } from './repositories/task-source.js';
import { Creator } from './services/creation.js';
import { Deleter } from './services/deletion.js';
import { Directory } from './services/directory.js';
import { LogReader } from './services/log-reader.js';
import { Messenger } from './services/messenger.js';
import { Waiter } from './services/waiter.js';

export interface Services {
  coder: CoderClient;
  tokenSource: string;
  directory: Directory;
  waiter: Waiter;
  creator: Creator;
  deleter: Deleter;
  messenger: Messenger;
  logs: LogReader;
}

export function createServices({ settings, redactor }: ServiceContext): Services {
  const { source: tokenSource, ...login } = findLogin(settings, redactor);
  const coder = new CoderClient({
    ...login,
    network: networkFrom(settings),
    timeoutMs: settings.number('CODER_TIMEOUT_SECONDS') * 1000,
    logTimeoutMs: settings.number('CODER_LOG_TIMEOUT_SECONDS') * 1000,
  });
  const { workspaces, templates } = coder;
  const projects = new ProjectRepository(templates);
  const agents = new AgentRepository(workspaces, async (signal) => {
    const { chats, tasks } = await coder.probe(signal);
    return [chats && new ChatSource(chats, workspaces), tasks && new TaskSource(tasks, workspaces)].filter(
      (source) => source !== undefined,
    );
  });
  const directory = new Directory(agents, projects);
  return {
    coder,
    tokenSource,
    directory,
    waiter: new Waiter(agents),
    creator: new Creator(agents, projects),
    deleter: new Deleter(agents, directory),
    messenger: new Messenger(directory),
    logs: new LogReader(directory, (text) => redactor.clean(text)),
  };
}
