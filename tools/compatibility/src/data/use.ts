import { type Build, withCleanup } from '../build.js';
import { Answers, type RecordedAnswers } from './answers.js';
import { HOME, type Installation } from './installation.js';
import { Programs } from './programs.js';
import { useSessions } from './use-sessions.js';
import { useThreads } from './use-threads.js';
import { useTodos } from './use-todos.js';

/**
 * Reads and changes a restored installation. The recorder does so with the release, and the tests with today's build.
 * The steps run on the data of every release, so they may grow but must keep their names.
 */
export function useInstallation(build: Build, installation: Installation): Promise<RecordedAnswers> {
  return withCleanup(async (cleanup) => {
    const programs = new Programs(build, installation, cleanup);
    const answers = new Answers();
    const todo = await programs.todo();
    answers.noteValue('token', installation.token);
    await useTodos(todo.call, answers);
    await useThreads(await programs.assistant(todo.url), answers);
    await useSessions(await programs.orchestrator(), installation, answers);
    return JSON.parse(installation.withPlaceholders(JSON.stringify(answers))) as RecordedAnswers;
  });
}

/** Has the build create its three databases from nothing. */
export function createDatabases(build: Build, installation: Installation): Promise<void> {
  return withCleanup(async (cleanup) => {
    installation.write({ [`${HOME}/.env`]: 'DATABASE_URL={{database}}\n' });
    const programs = new Programs(build, installation, cleanup);
    const todo = await programs.todo();
    await todo.call('create_todo', { title: 'The first' });
    await (await programs.assistant(todo.url)).api.json('GET /threads');
    await (await programs.coordinator()).api.json('GET /sessions');
  });
}
