import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

test('sync waits for the new turn, although the session still shows the earlier one', async () => {
  const { coordinator, queue, resume } = await openFacade();
  const id = await queue();
  coordinator.complete(id, 'First');
  coordinator.onRun = () => setTimeout(() => coordinator.complete(id, 'Second'), 100);
  expect((await resume(id)).data.result_text).toBe('Second');
});

test("a failed session's new turn is not mistaken for a lost one", async () => {
  const { coordinator, queue, resume } = await openFacade();
  const id = await queue();
  coordinator.fail(id, 'Crash');
  coordinator.onRun = () => {
    coordinator.begin(id);
    setTimeout(() => coordinator.complete(id, 'Recovered'), 100);
  };
  expect((await resume(id)).data.result_text).toBe('Recovered');
});

test('gives its own answer when a callback has already started the next turn', async () => {
  const { coordinator, resume } = await openFacade();
  const id = coordinator.add('finished');
  coordinator.onRun = () => {
    coordinator.complete(id, 'Mine');
    coordinator.note(id, 'run_start');
    coordinator.note(id, 'result', { result_text: "The callback's" });
  };
  expect((await resume(id)).data.result_text).toBe('Mine');
});

test('sends nothing to a busy or unknown session', async () => {
  const { coordinator, queue, resume } = await openFacade();
  const id = await queue();
  coordinator.begin(id);
  expect((await resume(id)).error).toMatchObject({ code: 'conflict', retryable: true });
  expect((await resume('ses_gone')).error.code).toBe('not_found');
  expect(coordinator.bodies).toHaveLength(1);
});
