from dataclasses import asdict

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.harvesting.forms import SubscriptionForm
from scattergather.harvesting.preconditions import get_subscription_state
from scattergather.harvesting.services import harvests, sources, subscriptions
from scattergather.harvesting.services.access import get_authorized_subscription, get_source_by_id


@require_GET
def list_subscriptions(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    all_subscriptions = list(subscriptions.select_subscriptions(collection))
    context = {
        "collection": collection,
        "subscriptions": all_subscriptions,
        "busy": [
            subscription
            for subscription in all_subscriptions
            if subscription.latest and subscription.latest[0].is_running  # type: ignore[attr-defined]
        ],
        "sources": [source for source in sources.select_sources().defer("sets") if source.is_ready],
    }
    return render(request, "harvesting/subscriptions.html", context)


@require_http_methods(["GET", "POST"])
def create_subscription(request: Request, slug: str, source_id: int) -> HttpResponse:
    collection, source = (
        get_authorized_collection(request.user, slug, Role.CURATOR),
        get_source_by_id(source_id),
    )
    if request.method == "POST":
        settings = SubscriptionForm(source, request.POST, {}).get_settings()
        return redirect(
            "subscription", subscriptions.create_subscription(request.user, collection, source, *settings).pk
        )
    form = SubscriptionForm(source, None, request.GET.dict())
    return render(
        request, "harvesting/terms.html", {"collection": collection, "source": source, "form": form}
    )


@require_GET
def show_subscription(request: Request, subscription_id: int) -> HttpResponse:
    subscription = get_authorized_subscription(request.user, subscription_id)
    history = harvests.list_harvests(subscription)
    context = {
        "collection": subscription.collection,
        "subscription": subscription,
        "current": next((harvest for harvest in history if not harvest.finished_at), None),
        "finished": [harvest for harvest in history if harvest.finished_at],
    }
    return render(request, "harvesting/subscription.html", context)


@require_http_methods(["GET", "POST"])
def edit_subscription(request: Request, subscription_id: int) -> HttpResponse:
    subscription = get_authorized_subscription(request.user, subscription_id)
    if request.method == "POST":
        with guard_write(request, subscription, get_subscription_state):
            subscriptions.update_subscription(
                subscription, *SubscriptionForm(subscription.source, request.POST, {}).get_settings()
            )
        return redirect("subscription", subscription.pk)
    initial = {
        "name": subscription.name,
        "schedule": subscription.schedule,
        **asdict(subscriptions.get_selection(subscription)),
    }
    context = {
        "collection": subscription.collection,
        "subscription": subscription,
        "subscription_state": get_subscription_state(subscription),
        "source": subscription.source,
        "form": SubscriptionForm(subscription.source, None, initial),
    }
    return render(request, "harvesting/terms.html", context)


@require_POST
def handle_subscription_action(request: Request, subscription_id: int) -> HttpResponse:
    subscription, action = (
        get_authorized_subscription(request.user, subscription_id),
        request.POST.get("action"),
    )
    if action == "unsubscribe":
        subscriptions.delete_subscription(subscription)
        messages.success(request, f"The subscription “{subscription.name}” has ended. Its documents stay.")
        return redirect("subscriptions", subscription.collection.slug)
    if action == "cancel":
        harvests.cancel_harvest(subscription)
    elif action == "discard":
        harvests.discard_stopped_harvest(subscription)
    else:
        harvests.start_harvest(subscription, request.user, is_full=action == "everything")
    return redirect("subscription", subscription.pk)
