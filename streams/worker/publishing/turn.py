"""Does one user's turn: clusters their days that have changed, and drafts all that is due."""

import logging
import time
from math import inf

from aiokafka.errors import KafkaError

from storage.errors import is_damage, is_full
from streams.kafka.sizes import check_fits
from streams.logs import fields
from streams.worker.publishing.agenda import User
from streams.worker.publishing.due_days import RETRY_SECONDS
from streams.worker.publishing.outlet import Draft, Outlet
from streams.worker.publishing.results import DayEmptiedError

log = logging.getLogger(__name__)


async def take_turn(user: User, outlet: Outlet, rest: float = 0) -> None:
    """Draft the user's due days, and then their current record if that is due.

    The user then rests for `rest` times as long as this took.
    What fails is tried again later, and holds up nothing else.
    """

    def report(error: Exception, message: str, **place: object) -> None:
        if is_damage(error) or is_full(error) or isinstance(error, KafkaError):
            raise error
        log.error(message, exc_info=error, extra=fields(partition=outlet.partition, **place))
        outlet.metrics.day_failures.inc()

    draft, start = Draft(user, outlet.agenda.take_days(user)), time.time()
    member, retry_at = outlet.member(user.id), inf
    try:
        member = await outlet.results.in_line(user.id, member, draft.days)
    except DayEmptiedError:
        outlet.agenda.hurry(user.id)
        outlet.add(draft)
        return
    except Exception as error:
        # Until that works, ad delivery gets nothing, since any interest may be a removed one.
        report(error, "Looking for a member's removed interests failed")
        member, retry_at = member.without_ads(), time.time() + RETRY_SECONDS
    draft.days = sorted({*draft.days, *outlet.results.outdated_days(user.id, member)})
    for key in draft.days:
        if state := outlet.window.store.state(key):
            try:
                closing = await outlet.results.closing(key, state, member)
                await check_fits(outlet.broker, closing.values)
                draft.closings.append(closing)
            except DayEmptiedError:
                pass  # The day is still due, and gets tombstones next time.
            except Exception as error:
                report(error, "Clustering a day failed", day=key.day)
                outlet.due_days.note_failure(key, state)
    outlet.take_changes()
    if (arrivals := outlet.agenda.take_record(user, time.time())) is not None:
        draft.arrivals, user.holds_until = arrivals, inf
        try:
            values, user.holds_until = await outlet.results.current(user.id, member)
            await check_fits(outlet.broker, values)
            draft.current = values
        except DayEmptiedError:
            outlet.agenda.ask_for_record(user.id, arrivals)
        except Exception as error:
            report(error, "Merging a user's days failed")
            user.holds_until = time.time() + RETRY_SECONDS
    user.holds_until = min(user.holds_until, retry_at)
    if rest:
        user.rests_until = time.time() + (time.time() - start) * rest
    outlet.add(draft)
