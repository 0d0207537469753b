#include "base/handover.h"

static void announce(Handover *h) {
    pthread_cond_broadcast(&h->changed);
    pthread_mutex_unlock(&h->lock);
}

bool handover_give(Handover *h, void *item) {
    pthread_mutex_lock(&h->lock);
    while (h->item && !h->is_refused)
        pthread_cond_wait(&h->changed, &h->lock);
    bool is_wanted = !h->is_refused;
    h->item = is_wanted ? item : h->item;
    announce(h);
    return is_wanted;
}

void *handover_take(Handover *h) {
    pthread_mutex_lock(&h->lock);
    while (!h->item && !h->has_ended && !h->is_refused)
        pthread_cond_wait(&h->changed, &h->lock);
    void *item = h->is_refused ? NULL : h->item;
    h->item = item ? NULL : h->item;
    announce(h);
    return item;
}

void handover_end(Handover *h) {
    pthread_mutex_lock(&h->lock);
    h->has_ended = true;
    announce(h);
}

void handover_refuse(Handover *h) {
    pthread_mutex_lock(&h->lock);
    h->is_refused = true;
    announce(h);
}
