import type { Redactor, ServiceContext } from '@quarterdeck/base';
import { CoderClient } from '@quarterdeck/coder-client';
import { networkFrom } from '@quarterdeck/http';
import { findLogin } from './login.js';
import { replies } from './replies/index.js';
import { AgentRepository } from './repositories/agent-repository.js';
import { Builds } from './repositories/builds.js';
import { ChatCreation } from './repositories/chat-creation.js';
import { ChatSource } from './repositories/chat-source.js';
import { ProjectRepository } from './repositories/project-repository.js';
import { TaskSource } from './repositories/task-source.js';
import { WorkspaceLogs } from './repositories/workspace-logs.js';
import { Changes } from './services/changes.js';
import { Creator } from './services/creation.js';
import { Deleter } from './services/deletion.js';
import { Directory } from './services/directory.js';
import { Halter } from './services/halt.js';
import { Inspector } from './services/inspector.js';
import { Lifecycle } from './services/lifecycle.js';
import { LogReader } from './services/log-reader.js';
import { ProgressCheck } from './services/progress.js';
import { Waiter } from './services/waiter.js';
import { SETTINGS } from './settings.js';

export interface Services {
  coder: CoderClient;
  tokenSource: string;
  redactor: Redactor;
  agents: AgentRepository;
  projects: ProjectRepository;
  directory: Directory;
  waiter: Waiter;
  creator: Creator;
  lifecycle: Lifecycle;
  deleter: Deleter;
  inspector: Inspector;
  changes: Changes;
  logs: LogReader;
  replies: typeof replies;
}

export function createServices({ settings, redactor }: ServiceContext): Services {
  const { source: tokenSource, ...login } = findLogin(settings, redactor);
  const coder = new CoderClient({
    ...login,
    redactor,
    network: networkFrom(settings),
    timeoutMs: settings.get(SETTINGS.timeoutMs),
    logTimeoutMs: settings.get(SETTINGS.logTimeoutMs),
  });
  const { workspaces, templates, outputs } = coder;
  const projects = new ProjectRepository(templates);
  const builds = new Builds(workspaces, projects);
  const halter = new Halter(builds);
  const progress = new ProgressCheck(settings.get(SETTINGS.stuckMinutes) * 60_000);
  const workspaceLogs = new WorkspaceLogs(outputs);
  const agents = new AgentRepository(workspaces, async (signal) => {
    const { chats, tasks } = await coder.probe(signal);
    return [
      chats && new ChatSource(chats, workspaces, new ChatCreation(chats, workspaces, builds)),
      tasks && new TaskSource(tasks, workspaces),
    ].filter((source) => source !== undefined);
  });
  return {
    coder,
    tokenSource,
    redactor,
    agents,
    projects,
    directory: new Directory(agents, projects, progress),
    waiter: new Waiter(agents),
    creator: new Creator(agents, projects),
    lifecycle: new Lifecycle(builds, halter),
    deleter: new Deleter(agents, builds, halter),
    changes: new Changes(),
    inspector: new Inspector(workspaceLogs, outputs, redactor),
    logs: new LogReader(workspaceLogs, redactor),
    replies,
  };
}
