import fs from 'node:fs';
import path from 'node:path';
import { newRepository, temporaryFolder } from '@quarterdeck/testing';
import { namedToken } from './callers.js';
import { callTool, chatEvents, send } from './requests.js';

/** A person with one of everything that has an owner. Each of these holds their `secret`. */
export async function personWithWork(deployment, name) {
  const token = await namedToken(deployment, name, 'write');
  const secret = `secret${name}`;
  const call = async (server, tool, args) => {
    const { url } = deployment.servers.find((each) => each.name === server);
    const { envelope, text } = await callTool(url, token, tool, args);
    if (!envelope?.success) throw new Error(text);
    return envelope.data;
  };
  const { todo } = await call('todo', 'create_todo', {
    title: `${secret} todo`,
    tags: [secret],
    due_date: '2020-01-01',
  });
  const chat = await send(deployment.assistantUrl, 'POST /chat/stream', token, { message: secret });

  // The turn stays open, and waits for its approval.
  const delegating = chatEvents(deployment.assistantUrl, token, 'Delegate');
  let approval;
  while (!approval) approval = (await delegating.next()).value.approval_id;

  const start = (prompt, more) =>
    call('orchestrator', 'start_agent_session', {
      title: secret,
      prompt,
      project_dir: newRepository(),
      ...more,
    });
  const finished = await start(`write ${secret}.txt ${secret}\nsay ${secret}`, { worktree: true });
  // The agent waits for an answer, and so its run's token stays valid.
  const saved = path.join(temporaryFolder(), 'session.json');
  const question = JSON.stringify({ kind: 'execute', title: secret, rawInput: { command: `rm ${secret}` } });
  const asking = await start(`save ${saved}\nask ${question}`, { agent_name: 'general', ask: true });
  const [facade] = JSON.parse(fs.readFileSync(saved, 'utf8')).mcpServers;
  const authorization = facade.headers.find((header) => /^authorization$/i.test(header.name)).value;

  const coordinator = async (route, body) =>
    (await send(deployment.coordinator.url, route, token, body)).json;
  const merge = { kind: 'merge', session_ids: [finished.session_id], dry_run: true };
  return {
    token,
    secret,
    runToken: authorization.split(' ')[1],
    facadeUrl: facade.url,
    ids: {
      todo: todo.id,
      thread: chat.json.thread_id,
      approval,
      session: finished.session_id,
      run: (await coordinator(`GET /runs?session_id=${asking.session_id}`)).runs[0].run_id,
      request: asking.requests[0].request_id,
      job: (await coordinator('POST /jobs?wait=30', merge)).job.job_id,
    },
  };
}
