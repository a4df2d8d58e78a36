import { Hono } from 'hono';
import { REPOSITORY, type Repository } from '../model/changes.js';
import type { Chat } from '../model/chat.js';
import type { Deployment } from '../model/deployment.js';
import { Refusal } from '../refusal.js';
import { upgrade, type Bindings } from '../sockets.js';
import { pathChat } from './chat-input.js';
import { chatJson } from './chat-json.js';

const MIB = 1024 * 1024;

function repositoryJson({ root, branch, diff }: Repository) {
  const size = Buffer.byteLength(diff) / MIB;
  const tooLarge = `Total diff too large to show. Size: ${size.toFixed(size < 10 ? 1 : 0)} MiB. Showing branch and remote only.`;
  return {
    repo_root: root,
    branch,
    remote_origin: REPOSITORY,
    unified_diff: size > 3 ? tooLarge : diff || undefined,
  };
}

function connectedMachine({ workspace }: Chat) {
  if (!workspace) throw new Refusal(400, 'Chat has no workspace to watch.');
  const machine = workspace.chatMachine;
  if (!machine) throw new Refusal(400, 'Chat workspace has no agents.');
  if (machine.status !== 'connected')
    throw new Refusal(400, `Agent state is "${machine.status}", it must be in the "connected" state.`);
  return { workspace, machine };
}

export function chatSocketRoutes(deployment: Deployment): Hono<{ Bindings: Bindings }> {
  return new Hono<{ Bindings: Bindings }>()
    .get('/watch', (c) =>
      upgrade(c, ({ send, onClose }) => {
        const watcher = (kind: string, chat: Chat) => {
          if (chat.owner === deployment.me) send({ kind, chat: chatJson(deployment, chat) });
        };
        deployment.watchers.add(watcher);
        onClose(() => deployment.watchers.delete(watcher));
      }),
    )
    .get('/:id/stream/git', (c) => {
      const chat = pathChat(c, deployment);
      const { workspace, machine } = connectedMachine(chat);
      return upgrade(c, ({ send, onMessage }) => {
        const sent = new Map<string, string>();
        // A scan names only the repositories that differ from what this socket was last told.
        const scan = () => {
          const changed = (machine.touchedBy.has(chat.id) ? workspace.repositories : [])
            .map(repositoryJson)
            .filter((row) => sent.get(row.repo_root) !== JSON.stringify(row));
          for (const row of changed) sent.set(row.repo_root, JSON.stringify(row));
          if (changed.length === 0 && !deployment.has('emptyGitScans')) return;
          const repositories = changed.length > 0 ? changed : undefined;
          send({ type: 'changes', scanned_at: deployment.clock.now(), repositories });
        };
        scan();
        onMessage((text) =>
          /"type"\s*:\s*"refresh"/.test(text)
            ? scan()
            : send({ type: 'error', message: 'unknown message type' }),
        );
      });
    });
}
