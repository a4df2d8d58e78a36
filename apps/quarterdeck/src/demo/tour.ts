import type { Demo } from './demo.js';

/** The report's words for someone who has never seen the page. */
export function tourOf({ folder, repository }: Demo['places']): string {
  return [
    `This is a demo. It uses none of your keys or data, and all of it is removed at exit: ${folder}`,
    `The sample repository is ${repository}`,
    '',
    'Try this on the page:',
    '1. mailer has crashed, and a rule hands that to the agent. When "Fix the crash of mailer" is in the inbox, review and merge it.',
    '2. Start mailer. Now it stays up.',
    '3. Answer the question that another session asks in the inbox.',
    '4. Press "To agent" beside "Show prices with two decimals". Merging the agent\'s work completes the todo.',
    '5. Ask the chat: What needs me?',
  ].join('\n');
}
