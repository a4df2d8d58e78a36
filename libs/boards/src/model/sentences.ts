/** The parts of servers' sentences that only a model needs. One that stops matching is shown, and nothing breaks. */
const FOR_MODELS = [
  // Most processes have no probe, and to a person the remark on that sounds like a fault.
  /, not probed/g,
  // A board has a button for each of these.
  / until you send with plan: false/,
  / restore_todo undoes it\.$/,
  / Resume the session to [^]*/,
];

/** The message of a change, as a person should read it. What stands in double quotes is a user's, and stays. */
export function forPeople(message: string): string {
  const start = message.lastIndexOf('"') + 1;
  return (
    message.slice(0, start) + FOR_MODELS.reduce((text, part) => text.replace(part, ''), message.slice(start))
  );
}
