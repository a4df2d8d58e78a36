import { headlineOf, mentionsIn } from './results.js';

type Call = [tool: string, args: Record<string, unknown>];

/** An answer, or the tools to call first. */
export type Reply = string | Call[];

interface Message {
  role: string;
  text: string;
}

interface Request {
  /** Words that ask for it, as help shows them. */
  example: string;
  pattern: RegExp;
  /** Whether the answer lists what the tools found. Otherwise it repeats their first line. */
  isList?: true;
  /** Gets what the pattern's groups caught. */
  calls(subject: string, detail?: string): Call[];
}

/** The first that matches is taken. A todo's title may hold any words, so adding one comes first. */
const REQUESTS: Request[] = [
  {
    example: 'Add a todo: order more boxes',
    pattern: /^(?:add|create)(?: an?)?(?: new)? (?:todo|task)\b:?(?: to)?\s+(.+)/is,
    calls: (title) => [['create_todo', { title }]],
  },
  {
    example: 'Remind me to call the dentist on Friday',
    pattern:
      /^remind me to (.+?)(?: (?:on )?(today|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day))?\.?$/is,
    calls: (title, due_date) => [['create_todo', { title, due_date }]],
  },
  {
    example: 'What is due this week?',
    pattern: /\bdue (today|this week)\b/i,
    isList: true,
    calls: (when) => [['list_todos', { due_date_filter: when.toLowerCase().replace(' ', '_') }]],
  },
  {
    example: 'What needs me?',
    pattern: /\bneeds? (?:me|my|attention)\b|\binbox\b/i,
    isList: true,
    calls: () => [
      ['list_processes', {}],
      ['list_agent_sessions', {}],
      ['list_agents', { needs_attention: true }],
      ['list_todos', { due_date_filter: 'overdue' }],
    ],
  },
  {
    example: 'Send todo 1 to an agent',
    pattern: /^(?:send|give|hand|delegate) todo #?(\d+)/i,
    calls: (id) => [['send_todo_to_agent', { id: Number(id) }]],
  },
  {
    example: 'Complete todo 3',
    pattern: /^(?:complete|finish) todo #?(\d+)\W*$/i,
    calls: (id) => [['update_todo', { id: Number(id), status: 'completed' }]],
  },
  {
    example: 'List my todos',
    pattern: /^(?:list|show|what)\b.*\btodos\b|^todos\W*$/i,
    isList: true,
    calls: () => [['list_todos', {}]],
  },
  {
    example: 'Why did mailer crash?',
    pattern: /^(?:why (?:did|is|has)|diagnose) (?:the )?([\w:*-]+)/i,
    calls: (name) => [['diagnose_process', { name }]],
  },
  {
    example: 'Restart mailer',
    pattern: /^restart (?:the )?(?:process )?([\w:*-]+)/i,
    calls: (name) => [['restart_process', { name }]],
  },
];

const LABEL = '**Scripted model.**';

const HELP = [
  `${LABEL} I am no language model, and know only requests like these:`,
  REQUESTS.map(({ example }) => `- ${example}`).join('\n'),
  'For a real model, set `GEMINI_API_KEY` and start without `--demo`.',
].join('\n\n');

function answerFrom(replies: string[], { isList }: Request): string {
  if (!isList) return `${LABEL} ${replies.map(headlineOf).join(' ')}`;
  const lines = replies.flatMap((reply) => mentionsIn(reply) ?? headlineOf(reply));
  return lines.length > 0
    ? `${LABEL} I found these:\n\n${lines.map((line) => `- ${line}`).join('\n')}`
    : `${LABEL} I found nothing.`;
}

/** What the scripted model does next in a conversation. It acts only on the person's newest message. */
export function replyTo(messages: Message[], tools: string[]): Reply {
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const words = (messages[asked]?.text ?? '').trim().replace(/^(?:please|can you|could you),? /i, '');
  const request = REQUESTS.find(({ pattern }) => pattern.test(words));
  if (!request) return HELP;
  const replies = messages.slice(asked + 1).flatMap(({ role, text }) => (role === 'tool' ? text : []));
  if (replies.length > 0) return answerFrom(replies, request);
  const [, subject = '', detail] = request.pattern.exec(words)!;
  const calls = request.calls(subject, detail);
  const offered = calls.filter(([tool]) => tools.includes(tool));
  return offered.length > 0
    ? offered
    : `${LABEL} That needs the tool \`${calls[0]![0]}\`, which is not on offer now.`;
}
