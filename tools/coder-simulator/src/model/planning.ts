import { randomUUID } from 'node:crypto';
import type { Chat } from './chat.js';

export interface Question {
  header?: string;
  question: string;
  options: (string | { label: string; description: string })[];
}

/** Ends the turn with a question, which stands only in the tool call. */
export function askQuestion(chat: Chat, { header = 'Question', question, options }: Question): void {
  const choices = options.map((label) => (typeof label === 'string' ? { label, description: '' } : label));
  const args = { questions: [{ header, question, options: choices }] };
  chat.callTool('ask_user_question', args);
  chat.endTool(args);
  chat.conclude('Asked a question', question);
}

/** Ends the turn with a plan, whose text stands only in a file. */
export function proposePlan(chat: Chat, text: string): void {
  const file = { id: randomUUID(), name: `PLAN-${chat.id}.md`, text };
  const path = `/home/coder/.coder/plans/${file.name}`;
  chat.files.push(file);
  chat.callTool('propose_plan', { path });
  chat.endTool({ ok: true, path, kind: 'plan', file_id: file.id, media_type: 'text/markdown' });
  chat.conclude('Proposed a plan', 'A plan waits for review.');
}
