import { createHash } from 'node:crypto';
import type { Simulator } from '@quarterdeck/coder-simulator';
import { QUEUE_SLEEP_SECONDS, SCRATCH_FILE } from './prompts.js';

const NEW_FILE = `diff --git a/${SCRATCH_FILE} b/${SCRATCH_FILE}
new file mode 100644
--- /dev/null
+++ b/${SCRATCH_FILE}
@@ -0,0 +1 @@
+hello
`;
const SHORT_SLEEP_MS = 1000;

function answerTo(prompt: string): string {
  const hashed = /printf %s (\w+) \| sha256sum/.exec(prompt)?.[1];
  if (hashed) return `${createHash('sha256').update(hashed).digest('hex')}  -`;
  return /Join "(\w+)" and "(\w+)"/.exec(prompt)?.slice(1).join('') ?? 'The words of the model.';
}

const sleepIn = (prompt: string): number => Number(/`sleep (\d+)`/.exec(prompt)?.[1] ?? 0);

/** Has the simulator's chats and tasks do what the live check asks of a model. */
export function scriptModel({ settings, deployment }: Simulator): void {
  settings.onTurn = (chat, prompt) => {
    const { turn, workspace } = chat;
    const folder = /git init (\S+)/.exec(prompt)?.[1];
    if (folder) {
      chat.endTool({ success: true });
      chat.callTool('write_file', { path: `${folder}/${SCRATCH_FILE}` });
      workspace?.repositories.push({ root: folder, branch: 'main', diff: NEW_FILE });
    }
    if (prompt.startsWith('Spawn')) chat.spawn('Sleep', { hold: true });
    const seconds = sleepIn(prompt);
    const wake = (): void => {
      if (chat.turn !== turn) return;
      // However slow the machine, the message finds the chat working.
      if (seconds === QUEUE_SLEEP_SECONDS && chat.queue.length === 0) setTimeout(wake, 50).unref();
      else chat.release();
    };
    if (seconds > 0 && seconds < 60) setTimeout(wake, SHORT_SLEEP_MS);
    return { hold: seconds > 0 };
  };
  settings.answer = (prompt) => {
    const seconds = sleepIn(prompt);
    const task = deployment.liveWorkspaces.find(
      ({ task }) => task?.busy && task.log.at(-1)?.content === prompt,
    )?.task;
    // A task's turn cannot be held, so it begins again as soon as it has ended.
    if (task && seconds > 0) queueMicrotask(() => task.begin(prompt));
    if (task && seconds > 0 && seconds < 60) setTimeout(() => task.end('idle', 'Slept.'), SHORT_SLEEP_MS);
    return answerTo(prompt);
  };
}
